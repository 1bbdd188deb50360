/* Fibers for x86-64, and the low addresses that hold their stacks and shared memory. */
#include "gpu.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { SAVED_REGISTERS = 6, CACHE_LINE = 64 };

/* swapcontext would make a system call at each switch. */
__asm__(".text\n"
        ".globl switch_fiber\n"
        ".hidden switch_fiber\n"
        ".type switch_fiber, @function\n"
        "switch_fiber:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        ".size switch_fiber, . - switch_fiber\n");

bool reserve_memory(void)
{
    static bool is_reserved;
    void *base = (void *)GPUSIM_SHARED_BASE;
    if (!is_reserved)
        is_reserved =
            mmap(base, SHARED_WINDOW + (size_t)MOST_FIBERS * STACK_BYTES, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == base;
    if (!is_reserved)
        complain("cannot reserve the addresses from %p: %s", base, strerror(errno));
    return is_reserved;
}

static void open_pages(void *start, size_t bytes)
{
    if (mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0)
        fail(GPUSIM_BAD_LAUNCH, NULL, "no memory for its threads: %s", strerror(errno));
}

void open_shared_window(size_t bytes)
{
    static size_t opened;
    if (bytes > opened)
        open_pages((void *)GPUSIM_SHARED_BASE, opened = bytes);
}

/* The tops are staggered, or all stacks would share a few sets of the cache. */
char *stack_top(const struct lane *lane)
{
    size_t slot = (uintptr_t)lane->stack / STACK_BYTES;
    return lane->stack + STACK_BYTES - slot * 5 % 48 * CACHE_LINE;
}

void start_fiber(struct lane *lane, unsigned slot, void (*function)(void))
{
    static bool is_open[MOST_FIBERS];
    lane->stack = (char *)GPUSIM_STACK_BASE + (size_t)slot * STACK_BYTES;
    if (!is_open[slot])
        open_pages(lane->stack + PAGE, STACK_BYTES - PAGE);
    is_open[slot] = true;

    uintptr_t *top = (uintptr_t *)stack_top(lane);
    top[-1] = 0; /* FUNCTION's return address */
    top[-2] = (uintptr_t)function;
    lane->context = top - 2 - SAVED_REGISTERS;
}
