/* What the heap needs from Linux: pages, a barrier across threads, and the current CPU. */
#ifndef OA_MACHINE_SYSTEM_H
#define OA_MACHINE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

size_t oa_page_size(void);

/* The size of a transparent huge page. */
size_t oa_huge_page_size(void);

/* Which memory is to lie on transparent huge pages: OMPALLOC_HUGE_PAGES. */
enum oa_huge_page_use { OA_HUGE_PAGES_AUTO, OA_HUGE_PAGES_ALWAYS, OA_HUGE_PAGES_NEVER };

enum oa_huge_page_use oa_huge_page_use(void);
void oa_read_huge_page_use(void);

/* The node of the CPU that the calling thread runs on, or zero. */
unsigned oa_current_node(void);

/* CPUs that are online, whatever the caller's affinity. */
unsigned oa_cpu_count(void);

/* Zeroed, untouched pages, or NULL. SIZE is a multiple of the page size. */
void *oa_map_pages(size_t size, size_t alignment);
void *oa_map_pages_near(void *hint, size_t size);
void oa_unmap_pages(void *base, size_t size);

/* Keeps later mappings out of a range, if nothing is mapped there. */
void oa_occupy_addresses(void *base, size_t size);

/* Gives the pages back to the system; the range stays mapped and reads as zeros. */
void oa_discard_pages(void *base, size_t size);

/* Asks the kernel to use transparent huge pages for the range, or not to. */
void oa_advise_huge_pages(void *base, size_t size, bool wanted);

/* Prepares oa_barrier_all_threads. False if the kernel lacks or forbids it. */
bool oa_barrier_register(void);

/* Returns once every running thread of the process has passed a full memory barrier. */
void oa_barrier_all_threads(void);

/* Where the kernel keeps the calling thread's CPU number up to date, or else a number that is
 * no CPU's. */
const volatile int *oa_cpu_location(void);

/* Reads the start of a file in /proc or /sys as a string, without malloc. False if it is empty. */
bool oa_read_file(const char *path, char *text, size_t size);

/* For files of any length, without malloc. VISIT gets the start of each line. */
bool oa_read_lines(const char *path, void (*visit)(const char *line, void *context), void *context);

/* The decimal number that follows NAME in such a file, or zero. */
size_t oa_number_after(const char *text, const char *name);

/* What is left alone of TOTAL bytes of memory: for the kernel's watermarks, page tables, and the
 * rest of the program. */
size_t oa_memory_reserve(size_t total);

#endif
