/* Telling the user: lines on stderr, and the status of the latest failure. */
#ifndef OA_BASE_MESSAGE_H
#define OA_BASE_MESSAGE_H

#include <ompalloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Prints "ompalloc: ..." as one line. Control characters in it are shown as '?'. */
void oa_warn(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));
void oa_warn_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* oa_warn, the first time that this line is reached. Relaxed: the flag guards no data. */
#define OA_WARN_ONCE(...)                                                                          \
    do {                                                                                           \
        static atomic_bool has_warned;                                                             \
        if (!atomic_exchange_explicit(&has_warned, true, memory_order_relaxed))                    \
            oa_warn(__VA_ARGS__);                                                                  \
    } while (0)

/* True the first time for each CAUSE of a fallback, and for OA_SPACE_FULL the first time in each
 * predefined SPACE. The caller then tells the user. */
bool oa_is_news(oa_status cause, oa_space space);

/* Replaces control characters with '?'. Returns the length. */
size_t oa_text_make_printable(char *text);

/* Records STATUS for oa_last_status, and returns it. */
oa_status oa_fail(oa_status status);

/* oa_warn, then oa_fail. */
oa_status oa_refuse(oa_status status, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

/* What a parser or check found wrong, for its caller to put in a message. */
struct oa_complaint {
    char text[200];
};

/* Fills COMPLAINT and returns STATUS. */
oa_status oa_complain(struct oa_complaint *complaint, oa_status status, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));

#endif
