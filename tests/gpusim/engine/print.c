/* NVIDIA's vprintf, whose arguments lie in one buffer, each aligned to its size. */
#include "gpu.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_CONVERSION = 48 };

static uint64_t take(const char **arguments, size_t size)
{
    uint64_t value = 0;
    *arguments += -(uintptr_t)*arguments & (size - 1);
    memcpy(&value, *arguments, size);
    *arguments += size;
    return value;
}

/* Prints the conversion of LENGTH characters at START. */
static void convert(const char *start, size_t length, const char **arguments)
{
    char format[LONGEST_CONVERSION * sizeof "-2147483648"], *end = format;
    for (size_t i = 0; i < length; i++) {
        int number = start[i] == '*' ? (int)take(arguments, 4) : 0;
        if (start[i] != '*')
            *end++ = start[i];
        else if (number < 0 && start[i - 1] == '.')
            end--; /* a negative precision counts as none */
        else
            end += sprintf(end, "%d", number);
    }
    *end = '\0';

    char kind = start[length - 1];
    if (strchr("aAeEfFgG", kind)) {
        double value;
        memcpy(&value, &(uint64_t){take(arguments, 8)}, sizeof value);
        printf(format, value);
    } else if (kind == 's' || kind == 'p') {
        printf(format, (void *)take(arguments, 8));
    } else if (strpbrk(format, "lzjt")) {
        printf(format, take(arguments, 8));
    } else {
        printf(format, (int)take(arguments, 4));
    }
}

/* Like the driver's, it returns the number of arguments and prints what it does not know as is. */
int print_packed(const char *format, const char *arguments)
{
    int count = 0;
    if (!format)
        return -1;
    while (*format) {
        size_t length = *format == '%' ? 1 + strspn(format + 1, "-+ #0123456789.*hlzjt") : 0;
        if (length == 1 && format[1] == '%') {
            putchar('%');
            format += 2;
        } else if (length && length < LONGEST_CONVERSION && format[length] &&
                   strchr("cdiouxXpsaAeEfFgG", format[length])) {
            convert(format, length + 1, &arguments);
            format += length + 1;
            count++;
        } else {
            putchar(*format++);
        }
    }
    return count;
}
