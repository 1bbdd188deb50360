#include "machine/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cancellation.h"
#include "base/settings.h"

/* Exported from glibc 2.35 on. Weak, so that one build also runs on older ones. */
extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned __rseq_size __attribute__((weak));

size_t oa_page_size(void)
{
    return (size_t)getpagesize();
}

size_t oa_huge_page_size(void)
{
    /* A huge page replaces one page table, which is a page of 8-byte entries. */
    return oa_page_size() * (oa_page_size() / sizeof(uint64_t));
}

/* Relaxed: it is set once as the library starts, and guards no data. */
static _Atomic enum oa_huge_page_use huge_page_use;

enum oa_huge_page_use oa_huge_page_use(void)
{
    return atomic_load_explicit(&huge_page_use, memory_order_relaxed);
}

void oa_read_huge_page_use(void)
{
    struct oa_text text = oa_setting_text(OA_SETTING_HUGE_PAGES);
    enum oa_switch value = oa_switch_from_text(text);
    struct oa_complaint complaint;
    if (value == OA_SWITCH_ON || oa_text_is(text, "always")) {
        atomic_store_explicit(&huge_page_use, OA_HUGE_PAGES_ALWAYS, memory_order_relaxed);
    } else if (value == OA_SWITCH_OFF || oa_text_is(text, "never")) {
        atomic_store_explicit(&huge_page_use, OA_HUGE_PAGES_NEVER, memory_order_relaxed);
    } else if (value != OA_SWITCH_UNSET && !oa_text_is(text, "auto")) {
        oa_complain(&complaint, OA_BAD_ARGUMENT, "'%.*s' is not auto, always or never",
                    OA_TEXT_SHOWN(text));
        oa_setting_ignore(OA_SETTING_HUGE_PAGES, complaint.text);
    }
}

unsigned oa_current_node(void)
{
    unsigned node = 0;
    syscall(SYS_getcpu, NULL, &node, NULL);
    return node;
}

unsigned oa_cpu_count(void)
{
    /* Relaxed: threads that race store the same number. */
    static atomic_uint known;
    unsigned count = atomic_load_explicit(&known, memory_order_relaxed);
    if (count == 0) {
        long online = sysconf(_SC_NPROCESSORS_ONLN);
        count = online > 0 ? (unsigned)online : 1;
        atomic_store_explicit(&known, count, memory_order_relaxed);
    }
    return count;
}

void *oa_map_pages_near(void *hint, size_t size)
{
    void *base = mmap(hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return base == MAP_FAILED ? NULL : base;
}

void *oa_map_pages(size_t size, size_t alignment)
{
    size_t slack = alignment > oa_page_size() ? alignment - oa_page_size() : 0;
    char *start = oa_map_pages_near(NULL, size + slack);
    if (!start)
        return NULL;
    size_t head = slack ? oa_gap_to_alignment(start, alignment) : 0;
    if (head > 0)
        munmap(start, head);
    if (slack > head)
        munmap(start + head + size, slack - head);
    return start + head;
}

void oa_unmap_pages(void *base, size_t size)
{
    /* Splitting a mapping fails at vm.max_map_count. Then only addresses are lost. */
    if (munmap(base, size) != 0)
        madvise(base, size, MADV_DONTNEED);
}

void oa_occupy_addresses(void *base, size_t size)
{
    /* Without MAP_FIXED, the kernel takes the address if it is free and else chooses another. */
    void *got = mmap(base, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (got != base && got != MAP_FAILED)
        munmap(got, size);
}

void oa_discard_pages(void *base, size_t size)
{
    /* The kernel refuses for pages that the program has locked itself, as with mlockall. */
    if (madvise(base, size, MADV_DONTNEED) != 0)
        memset(base, 0, size);
}

void oa_advise_huge_pages(void *base, size_t size, bool wanted)
{
    /* This fails only where the kernel has no transparent huge pages, which is no loss. */
    madvise(base, size, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

bool oa_barrier_register(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void oa_barrier_all_threads(void)
{
    while (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) {
        if (errno == ENOMEM)
            continue;
        /* A seccomp filter came after the registration. What the barrier would flush are stores
         * that other CPUs have already executed, and those drain within microseconds. */
        int cancellation = oa_cancellation_pause();
        for (struct timespec left = {.tv_nsec = 1000000};
             nanosleep(&left, &left) && errno == EINTR;)
            continue;
        oa_cancellation_resume(cancellation);
        return;
    }
}

static const char *thread_pointer(void)
{
#ifdef __x86_64__
    /* gcc has the built-in here only from version 11 on. The ABI keeps the value at %fs:0. */
    const char *pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
#else
    return __builtin_thread_pointer();
#endif
}

const volatile int *oa_cpu_location(void)
{
    /* struct rseq starts with two 32-bit fields, cpu_id_start and cpu_id. */
    enum { CPU_ID_OFFSET = 4 };
    static const int unknown = -1;
    if (!&__rseq_size || __rseq_size == 0)
        return &unknown;
    const char *area = thread_pointer() + __rseq_offset;
    const volatile int *cpu = (const volatile int *)(area + CPU_ID_OFFSET);
    return *cpu >= 0 ? cpu : &unknown;
}

bool oa_read_file(const char *path, char *text, size_t size)
{
    int cancellation = oa_cancellation_pause();
    int file = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
    ssize_t length = file >= 0 ? TEMP_FAILURE_RETRY(read(file, text, size - 1)) : 0;
    if (file >= 0)
        close(file);
    oa_cancellation_resume(cancellation);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool oa_read_lines(const char *path, void (*visit)(const char *line, void *context), void *context)
{
    char chunk[2048], line[128];
    size_t kept = 0;
    int cancellation = oa_cancellation_pause();
    int file = open(path, O_RDONLY | O_CLOEXEC);
    for (ssize_t length; file >= 0 && (length = read(file, chunk, sizeof chunk)) > 0;) {
        for (ssize_t i = 0; i < length; i++) {
            if (chunk[i] == '\n') {
                line[kept] = '\0';
                kept = 0;
                visit(line, context);
            } else if (kept < sizeof line - 1) {
                line[kept++] = chunk[i];
            }
        }
    }
    if (file >= 0)
        close(file);
    oa_cancellation_resume(cancellation);
    return file >= 0;
}

size_t oa_number_after(const char *text, const char *name)
{
    const char *field = strstr(text, name);
    return field ? strtoull(field + strlen(name), NULL, 10) : 0;
}

size_t oa_memory_reserve(size_t total)
{
    return oa_min(total / 16, 512 * OA_MIB);
}
