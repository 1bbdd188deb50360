/* The bytes of all driver memory: one sparse file, in which an offset is the address itself. The
 * host maps only the parts that a CPU may touch, and a device process those that its GPU may. */
#ifndef STAND_IN_STORE_H
#define STAND_IN_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

struct span {
    uintptr_t start;
    size_t size;
};

static inline bool span_holds(struct span span, uintptr_t start, size_t size)
{
    return start >= span.start && size <= span.size && start - span.start <= span.size - size;
}

static inline bool spans_overlap(struct span a, struct span b)
{
    return a.start < b.start + b.size && b.start < a.start + a.size;
}

static inline struct span whole_pages(struct span span)
{
    size_t page = (size_t)getpagesize();
    uintptr_t start = span.start & -page;
    return (struct span){start, (span.start + span.size - start + page - 1) & -page};
}

int store_file(void);

/* Addresses at which the host faults, with a guard page on each side. The start is aligned to
 * `alignment` and to no more. False if the address space is spent. */
bool reserve_addresses(size_t size, size_t alignment, struct span *reserved, uintptr_t *start);

/* Forgets the bytes. The addresses stay unused for a long while, so that late uses are caught. */
void retire_addresses(struct span reserved);

void forget_bytes(struct span span);
void show_to_host(struct span span);

/* Fills the pages that nobody has written yet with garbage. */
void scramble(struct span span);

/* As with DMA, no sanitizer sees these.
 * They fail if the host's buffer is not mapped. */
bool store_read(void *to, struct span span);
bool store_write(struct span span, const void *from);

#endif
