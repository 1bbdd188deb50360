/* printf for AMD, whose driver has none. The host does the formatting. */
#include <stdarg.h>

#include "base/record.h"
#include "libc/libc.h"

enum { LONGEST_STRING = OA_RING_WORDS * 8 };

static bool is_among(char letter, const char *letters)
{
    while (*letters && *letters != letter)
        letters++;
    return *letters != '\0';
}

/* Passes a width or a precision, and gives it. */
static int32_t take_number(struct oa_record *record, const char **format, va_list *arguments)
{
    int32_t number = 0;
    if (**format == '*') {
        ++*format;
        number = va_arg(*arguments, int);
        oa_record_word(record, number);
        return number;
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = number < LONGEST_STRING ? 10 * number + **format - '0' : number;
    return number;
}

/* FORMAT is what follows a percent sign. Gives what follows the conversion, or NULL. */
static const char *take_conversion(struct oa_record *record, const char *format, va_list *arguments)
{
    int32_t precision = -1;
    bool is_long = false;
    while (is_among(*format, "-+ #0"))
        format++;
    take_number(record, &format, arguments);
    if (*format == '.') {
        format++;
        precision = take_number(record, &format, arguments);
    }
    for (; is_among(*format, "hljzt"); format++)
        is_long = *format != 'h';

    if (*format == 's') {
        const char *string = va_arg(*arguments, const char *);
        oa_record_string(record, string ? string : "(null)",
                         precision >= 0 ? precision : LONGEST_STRING);
    } else if (is_among(*format, "aAeEfFgG")) {
        union {
            double real;
            uint64_t word;
        } item = {va_arg(*arguments, double)};
        oa_record_word(record, item.word);
    } else if (*format == 'p') {
        oa_record_word(record, (uintptr_t)va_arg(*arguments, void *));
    } else if (is_among(*format, "diouxXc")) {
        oa_record_word(record, is_long && *format != 'c' ? va_arg(*arguments, uint64_t)
                                                         : va_arg(*arguments, uint32_t));
    } else {
        return NULL;
    }
    return format + 1;
}

/* Gives the number of conversions. */
static OA_OUTLINE int compose(struct oa_record *record, const char *format, va_list arguments)
{
    int count = 0;
    va_list rest;
    va_copy(rest, arguments);
    oa_record_string(record, format, LONGEST_STRING);
    while (format && *format) {
        if (*format++ != '%')
            continue;
        if (*format == '%')
            format++;
        else if ((format = take_conversion(record, format, &rest)))
            count++;
    }
    va_end(rest);
    return count;
}

/* As on NVIDIA, the result is the number of values, or negative if the text is lost. */
OA_WEAK int printf(const char *format, ...)
{
    struct oa_record record = {0};
    va_list arguments;
    va_start(arguments, format);
    int count = compose(&record, format, arguments);
    if (oa_record_open(&record)) {
        compose(&record, format, arguments);
        oa_record_close(&record, OA_RECORD_PRINTF);
    } else {
        count = -1;
    }
    va_end(arguments);
    return count;
}
