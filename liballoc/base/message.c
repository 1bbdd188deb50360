#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cancellation.h"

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
void oa_warn_list(const char *format, va_list arguments)
{
    int saved_errno = errno;
    char line[600] = "ompalloc: ";
    size_t length = strlen(line);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    length = oa_text_make_printable(line);
    line[length++] = '\n';
    int cancellation = oa_cancellation_pause();
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
    oa_cancellation_resume(cancellation);
    errno = saved_errno;
}

void oa_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oa_warn_list(format, arguments);
    va_end(arguments);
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
