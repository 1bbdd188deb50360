/* The heap, the ways to end a kernel, and printing without a format. */
#include "allocator/allocate.h"
#include "base/message.h"
#include "libc/libc.h"

OA_WEAK void *malloc(size_t size)
{
    return oa_kernel_allocate(1, size > 0 ? size : 1, OA_DEFAULT_HANDLE);
}

OA_WEAK void *aligned_alloc(size_t alignment, size_t size)
{
    return oa_kernel_allocate(alignment, size, OA_DEFAULT_HANDLE);
}

OA_WEAK void *calloc(size_t count, size_t size)
{
    return oa_kernel_allocate_zeroed(1, count, size, OA_DEFAULT_HANDLE);
}

OA_WEAK void *realloc(void *block, size_t size)
{
    return oa_kernel_reallocate(block, size, OA_DEFAULT_HANDLE);
}

OA_WEAK void free(void *block)
{
    oa_kernel_release(block);
}

OA_WEAK _Noreturn void abort(void)
{
    oa_stop("thread %lu of team %lu called abort", oa_thread_index(), oa_block_index());
}

OA_WEAK _Noreturn void __assert_fail(const char *condition, const char *file, unsigned line,
                                     OA_UNUSED const char *function)
{
    oa_stop_quoting("the assertion `%s' failed in %s, line %lu", condition, file, line);
}

OA_WEAK _Noreturn void exit(int status)
{
    oa_exit(status, "%sa kernel called exit(%ld)", "");
}

/* Through printf, so that the lines of both keep their order. */
OA_WEAK int puts(const char *line)
{
    return printf("%s\n", line) < 0 ? -1 : 0;
}

OA_WEAK int putchar(int letter)
{
    return printf("%c", letter) < 0 ? -1 : (unsigned char)letter;
}
