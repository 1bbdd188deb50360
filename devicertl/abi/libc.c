/* The little of a C library that kernels count on. A program's own definitions win. */
#include "abi/compiler.h"
#include "allocator/allocate.h"
#include "base/message.h"

#define WEAK __attribute__((weak))

WEAK void *malloc(size_t size)
{
    return oa_kernel_allocate(1, size > 0 ? size : 1, OA_DEFAULT_HANDLE);
}

WEAK void *aligned_alloc(size_t alignment, size_t size)
{
    return oa_kernel_allocate(alignment, size, OA_DEFAULT_HANDLE);
}

WEAK void *calloc(size_t count, size_t size)
{
    return oa_kernel_allocate_zeroed(1, count, size, OA_DEFAULT_HANDLE);
}

WEAK void *realloc(void *block, size_t size)
{
    return oa_kernel_reallocate(block, size, OA_DEFAULT_HANDLE);
}

WEAK void free(void *block)
{
    oa_kernel_release(block);
}

WEAK _Noreturn void abort(void)
{
    oa_stop("thread %lu of team %lu called abort", oa_thread_index(), oa_block_index());
}

WEAK _Noreturn void __assert_fail(const char *condition, const char *file, unsigned line,
                                  OA_UNUSED const char *function)
{
    oa_stop_quoting("the assertion `%s' failed in %s, line %lu", condition, file, line);
}

WEAK _Noreturn void __cxa_pure_virtual(void)
{
    oa_stop("a pure virtual function was called", 0, 0);
}
