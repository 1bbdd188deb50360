/* Each conversion is put together anew from its checked parts, so the C library never sees a format
 * that came from the device. */
#include "offload/device/gpu/format.h"

#include <string.h>

#include "base/bits.h"

/* No width or precision makes a longer field. */
enum { WIDEST = 1 << 20 };

struct items {
    const uint64_t *next, *end;
};

struct conversion {
    char flags[8];
    int width, precision; /* as printf takes them for a `*` */
    enum { OF_INT, OF_SHORT, OF_CHAR, OF_LONG } length;
    char letter;
};

static const char *take_string(struct items *items)
{
    const char *string = (const char *)items->next;
    const char *end = memchr(string, '\0', (size_t)(items->end - items->next) * sizeof(uint64_t));
    if (!end)
        return NULL;
    items->next += (size_t)(end - string) / sizeof(uint64_t) + 1;
    return string;
}

static bool take_word(struct items *items, uint64_t *word)
{
    if (items->next == items->end)
        return false;
    *word = *items->next++;
    return true;
}

static bool read_number(const char **format, struct items *items, int *number)
{
    uint64_t word = 0;
    if (**format == '*') {
        ++*format;
        if (!take_word(items, &word))
            return false;
    } else {
        for (; **format >= '0' && **format <= '9'; ++*format)
            word = oa_min(10 * word + (uint64_t)(**format - '0'), WIDEST);
    }
    int value = (int32_t)word;
    *number = value > WIDEST ? WIDEST : value < -WIDEST ? -WIDEST : value;
    return true;
}

/* FORMAT is what follows a percent sign. Returns what follows the conversion, or NULL. */
static const char *read_conversion(const char *format, struct items *items,
                                   struct conversion *conversion)
{
    *conversion = (struct conversion){.precision = -1};
    for (; *format && strchr("-+ #0", *format); format++)
        if (!strchr(conversion->flags, *format))
            conversion->flags[strlen(conversion->flags)] = *format;
    if (!read_number(&format, items, &conversion->width))
        return NULL;
    if (*format == '.' && (format++, !read_number(&format, items, &conversion->precision)))
        return NULL;
    for (; *format && strchr("hljzt", *format); format++)
        conversion->length = *format != 'h'                   ? OF_LONG
                             : conversion->length == OF_SHORT ? OF_CHAR
                                                              : OF_SHORT;
    conversion->letter = *format;
    return *format && strchr("diouxXcspaAeEfFgG", *format) ? format + 1 : NULL;
}

static bool print_conversion(FILE *output, const struct conversion *conversion, struct items *items)
{
    static const char *const lengths[] = {"", "h", "hh", "l"};
    bool is_integer = strchr("diouxX", conversion->letter) != NULL;
    char format[24];
    (void)snprintf(format, sizeof format, "%%%s*.*%s%c", conversion->flags,
                   is_integer ? lengths[conversion->length] : "", conversion->letter);
    int width = conversion->width, precision = conversion->precision;
    const char *string = NULL;
    union {
        uint64_t word;
        double real;
    } item = {0};
    if (conversion->letter == 's' ? !(string = take_string(items)) : !take_word(items, &item.word))
        return false;
    if (string)
        (void)fprintf(output, format, width, precision, string);
    else if (conversion->letter == 'p')
        (void)fprintf(output, format, width, -1, (void *)item.word);
    else if (is_integer && conversion->length == OF_LONG)
        (void)fprintf(output, format, width, precision, item.word);
    else if (is_integer || conversion->letter == 'c')
        (void)fprintf(output, format, width, precision, (uint32_t)item.word);
    else
        (void)fprintf(output, format, width, precision, item.real);
    return true;
}

void oa_format_record(FILE *output, const uint64_t *words, size_t count)
{
    struct items items = {words, words + count};
    const char *format = take_string(&items);
    for (const char *sign; format && (sign = strchr(format, '%'));) {
        struct conversion conversion;
        bool is_escape = sign[1] == '%';
        (void)fwrite(format, 1, (size_t)(sign - format) + is_escape, output);
        format = is_escape ? sign + 2 : read_conversion(sign + 1, &items, &conversion);
        if (!format || (!is_escape && !print_conversion(output, &conversion, &items))) {
            format = sign;
            break;
        }
    }
    if (format)
        (void)fputs(format, output);
}
