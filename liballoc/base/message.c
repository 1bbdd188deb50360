#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"

static OA_THREAD_LOCAL oa_status last_status;

size_t oa_text_make_printable(char *text)
{
    size_t length = 0;
    for (; text[length] != '\0'; length++)
        if ((unsigned char)text[length] < ' ' || text[length] == '\x7f')
            text[length] = '?';
    return length;
}

/* One write, without stdio's lock: lines from several threads stay whole, and a forked child
 * cannot hang here. */
__attribute__((format(printf, 1, 0))) static void print_line(const char *format, va_list arguments)
{
    int saved_errno = errno;
    char line[600] = "ompalloc: ";
    size_t length = strlen(line);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    length = oa_text_make_printable(line);
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
    errno = saved_errno;
}

void oa_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

oa_status oa_fail(oa_status status)
{
    last_status = status;
    return status;
}

oa_status oa_refuse(oa_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    return oa_fail(status);
}

oa_status oa_complain(struct oa_complaint *complaint, oa_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(complaint->text, sizeof complaint->text, format, arguments);
    va_end(arguments);
    oa_text_make_printable(complaint->text);
    return status;
}

oa_status oa_last_status(void)
{
    return last_status;
}

const char *oa_status_text(oa_status status)
{
    static const char *const texts[] = {
        [OA_OK] = "success",
        [OA_BAD_ARGUMENT] = "bad argument",
        [OA_BAD_ALLOCATOR] = "not a live allocator",
        [OA_BAD_SPACE] = "not a memory space",
        [OA_BAD_TRAIT] = "bad allocator trait",
        [OA_BAD_POINTER] = "not a live block",
        [OA_OUT_OF_MEMORY] = "out of memory",
        [OA_POOL_FULL] = "the pool is full (pool_size)",
        [OA_LOCK_LIMIT] = "the limit on locked memory is reached (ulimit -l)",
        [OA_SPACE_FULL] = "the memory space is full",
        [OA_BINDING_REFUSED] = "the kernel refuses to bind memory to NUMA nodes",
        [OA_UNAVAILABLE] = "this kind of memory is not available",
        [OA_TOO_MANY] = "too many allocators or memory spaces",
    };
    return (size_t)status < OA_COUNT(texts) ? texts[status] : "unknown status";
}
