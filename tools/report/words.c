#include "words.h"

#include <inttypes.h>

#include "values.h"

struct figure size_in_words(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct figure figure;
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1023.5; unit++)
        value /= 1024;
    (void)snprintf(figure.text, sizeof figure.text, "%.*f %s", unit > 0 && value < 99.95, value,
                   units[unit]);
    return figure;
}

struct figure time_in_words(int64_t milliseconds)
{
    struct figure figure;
    double seconds = (double)milliseconds / 1000;
    if (milliseconds < 1000)
        (void)snprintf(figure.text, sizeof figure.text, "%" PRId64 " ms", milliseconds);
    else if (seconds < 300)
        (void)snprintf(figure.text, sizeof figure.text, "%.1f s", seconds);
    else
        (void)snprintf(figure.text, sizeof figure.text, "%.1f %s",
                       seconds / (seconds < 7200 ? 60 : 3600), seconds < 7200 ? "min" : "h");
    return figure;
}

struct figure count_in_words(int64_t count)
{
    struct figure figure = {""};
    char digits[24], *end = figure.text;
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return figure;
}

struct figure share_in_words(int64_t part, int64_t whole)
{
    struct figure figure;
    double percent = 100 * (double)part / (double)larger(whole, 1);
    (void)snprintf(figure.text, sizeof figure.text, "%.*f%%", percent < 9.95, percent);
    return figure;
}

struct figure plural(int64_t count, const char *noun)
{
    struct figure figure = count_in_words(count);
    size_t length = strlen(figure.text);
    const char *ending = count == 1 ? "" : noun[strlen(noun) - 1] == 's' ? "es" : "s";
    (void)snprintf(figure.text + length, sizeof figure.text - length, " %s%s", noun, ending);
    return figure;
}

struct phrase place_of(json_t *frame_or_stack)
{
    json_t *frame =
        json_is_array(frame_or_stack) ? json_array_get(frame_or_stack, 0) : frame_or_stack;
    struct phrase phrase = {"an unknown place"};
    const char *file = basename(text_of(frame, "file"));
    if (count_of(frame, "line") > 0)
        (void)snprintf(phrase.text, sizeof phrase.text, "%s:%" PRId64, file,
                       count_of(frame, "line"));
    else if (file[0] != '\0')
        (void)snprintf(phrase.text, sizeof phrase.text, "%s", file);
    return phrase;
}

json_t *stack_in_words(json_t *stack, size_t count)
{
    json_t *words = json_string(json_array_size(stack) > 0 ? "" : place_of(stack).text);
    for (size_t i = 0; i < oa_min(count, json_array_size(stack)); i++) {
        json_t *frame = json_array_get(stack, i);
        append(words, ", from ", "%s%s%s", place_of(frame).text,
               has_text(frame, "function") ? " in " : "", text_of(frame, "function"));
    }
    return words;
}

const char *cause_in_words(const char *cause)
{
    static const char *const words[][2] = {{"pool_full", "the pool was full"},
                                           {"space_full", "the memory space was full"},
                                           {"limit", "the space's --limit was reached"},
                                           {"lock_limit", "the limit on locked memory was reached"},
                                           {"out_of_memory", "there was not enough memory"},
                                           {"binding_refused", "the kernel refused to bind memory"},
                                           {"unavailable", "there was no such memory"},
                                           {"driver_error", "the GPU's driver failed"},
                                           {"other", "of an unforeseen error"}};
    for (size_t i = 0; i < OA_COUNT(words); i++)
        if (strcmp(cause, words[i][0]) == 0)
            return words[i][1];
    return cause;
}

void append(json_t *string, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *more = json_vsprintf(format, arguments);
    va_end(arguments);
    json_t *joined = json_sprintf("%s%s%s", text_in(string),
                                  json_string_length(string) > 0 ? separator : "", text_in(more));
    json_string_set(string, text_in(joined));
    json_decref(joined);
    json_decref(more);
}

size_t next_character(const char *text, bool *is_safe)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = 1;
    uint32_t code = bytes[0] & (bytes[0] < 0x80 ? 0x7f : bytes[0] < 0xe0 ? 0x1f : 0x0f);
    while ((bytes[length] & 0xc0) == 0x80)
        code = code << 6 | (bytes[length++] & 0x3f);
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    *is_safe = !is_control && !reorders;
    return length;
}
