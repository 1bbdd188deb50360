#include "base/text.h"

#include <stdint.h>
#include <string.h>

/* <ctype.h> and strcasecmp follow the program's locale, in which 'I' need not pair with 'i'. */
static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

static void advance(struct oa_text *text, size_t count)
{
    text->start += count;
    text->length -= count;
}

static bool is_quoted(struct oa_text text)
{
    return text.length >= 2 && (text.start[0] == '"' || text.start[0] == '\'') &&
           memchr(text.start + 1, text.start[0], text.length - 1) == &text.start[text.length - 1];
}

static struct oa_text clean(struct oa_text text)
{
    for (;;) {
        while (text.length > 0 && is_space(text.start[0]))
            advance(&text, 1);
        while (text.length > 0 && is_space(text.start[text.length - 1]))
            text.length--;
        if (!is_quoted(text))
            return text;
        text = (struct oa_text){text.start + 1, text.length - 2};
    }
}

struct oa_text oa_text_from(const char *string)
{
    return string ? clean((struct oa_text){string, strlen(string)}) : (struct oa_text){"", 0};
}

bool oa_text_split(struct oa_text *rest, char separator, struct oa_text *head)
{
    const char *found = memchr(rest->start, separator, rest->length);
    size_t length = found ? (size_t)(found - rest->start) : rest->length;
    *head = clean((struct oa_text){rest->start, length});
    advance(rest, found ? length + 1 : length);
    *rest = clean(*rest);
    return found != NULL;
}

bool oa_text_skip(struct oa_text *text, const char *prefix)
{
    size_t length = strlen(prefix);
    for (size_t i = 0; i < length; i++)
        if (i == text->length || lower(text->start[i]) != prefix[i])
            return false;
    advance(text, length);
    return true;
}

bool oa_text_is(struct oa_text text, const char *word)
{
    return oa_text_skip(&text, word) && text.length == 0;
}

/* Wide enough for 20 digits times the largest unit, so that only the result needs a check. */
typedef unsigned __int128 wide;
#define DIGITS_LIMIT ((wide)1 << 70)

/* Appends leading digits to *NUMBER, which sticks at DIGITS_LIMIT. Returns how many. */
static size_t take_digits(struct oa_text *text, unsigned base, wide *number)
{
    static const char digits[] = "0123456789abcdef";
    size_t count = 0;
    for (; text->length > 0; count++, advance(text, 1)) {
        const char *digit = memchr(digits, lower(text->start[0]), base);
        if (!digit)
            break;
        *number = *number * base + (unsigned)(digit - digits);
        if (*number > DIGITS_LIMIT)
            *number = DIGITS_LIMIT;
    }
    return count;
}

/* The unit's power of two, or -1. */
static int unit_shift(struct oa_text unit)
{
    static const char *const letters[] = {"k", "m", "g", "t", "p"};
    int shift = 0;
    for (int i = 0; i < 5 && shift == 0; i++)
        if (oa_text_skip(&unit, letters[i]))
            shift = 10 * (i + 1);
    if (shift > 0)
        oa_text_skip(&unit, "i");
    bool known = unit.length == 0 || oa_text_is(unit, "b") || oa_text_is(unit, "bytes");
    return known ? shift : -1;
}

oa_status oa_text_to_size(struct oa_text text, size_t *size, struct oa_complaint *complaint)
{
    enum { MOST_DECIMALS = 9 };
    struct oa_text rest = text;
    wide number = 0;
    oa_text_skip(&rest, "+");
    unsigned base = oa_text_skip(&rest, "0x") ? 16 : 10;
    size_t digits = take_digits(&rest, base, &number);
    size_t decimals = base == 10 && oa_text_skip(&rest, ".") ? take_digits(&rest, 10, &number) : 0;
    int shift = unit_shift(clean(rest));
    /* Without a unit, 1.000 may as well be a thousand. */
    if (digits + decimals == 0 || shift < 0 || decimals > (shift > 0 ? MOST_DECIMALS : 0))
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "'%.*s' is not a size such as 4096, 64K or 8GiB", OA_TEXT_SHOWN(text));
    bool stuck = number == DIGITS_LIMIT;
    number <<= shift;
    for (; decimals > 0; decimals--)
        number /= 10;
    if (stuck || number > SIZE_MAX)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "'%.*s' is too large", OA_TEXT_SHOWN(text));
    *size = (size_t)number;
    return OA_OK;
}

oa_status oa_text_to_amount(struct oa_text text, struct oa_amount *amount,
                            struct oa_complaint *complaint)
{
    amount->is_share = text.length > 0 && text.start[text.length - 1] == '%';
    if (!amount->is_share)
        return oa_text_to_size(text, &amount->value, complaint);
    struct oa_text rest = clean((struct oa_text){text.start, text.length - 1});
    wide number = 0;
    size_t digits = take_digits(&rest, 10, &number);
    size_t decimals = oa_text_skip(&rest, ".") ? take_digits(&rest, 10, &number) : 0;
    bool is_number = digits + decimals > 0 && rest.length == 0 && number < DIGITS_LIMIT;
    for (number *= 10000; decimals > 0; decimals--)
        number /= 10;
    if (!is_number || number > 1000000)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "'%.*s' is not a percentage from 0 to 100",
                           OA_TEXT_SHOWN(text));
    amount->value = (size_t)number;
    return OA_OK;
}
