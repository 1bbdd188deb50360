/* Lines for the host's stderr. A FORMAT may have up to two conversions, each of a 64-bit integer.
 */
#ifndef OA_DEVICERTL_BASE_MESSAGE_H
#define OA_DEVICERTL_BASE_MESSAGE_H

#include "arch/arch.h"

/* Thousands of threads tend to make the same mistake, so each place speaks once for an image. */
#define OA_WARN_ONCE(format, first, second)                                                        \
    do {                                                                                           \
        static oa_word has_spoken;                                                                 \
        oa_warn_unless(&has_spoken, format, first, second);                                        \
    } while (0)

void oa_warn_unless(oa_word *has_spoken, const char *format, uint64_t first, uint64_t second);

/* Ends the kernel. Of the threads that do so, the first one's message is shown. */
_Noreturn void oa_stop(const char *format, uint64_t first, uint64_t second);

/* The same for a FORMAT with %s, %s and an integer, or the first of those. */
_Noreturn void oa_stop_quoting(const char *format, const char *first, const char *second,
                               uint64_t number);

/* Ends the kernel, and has the host end the program with STATUS. FORMAT is empty, or has %s for
 * TEXT and then perhaps an integer for the status. */
_Noreturn void oa_exit(int status, const char *format, const char *text);

/* A message without the end, and every time. */
void oa_warn_quoting(const char *format, const char *text);

/* For memory that generated code needs, and never tests for NULL. */
_Noreturn void oa_stop_for_memory(uint64_t size);

#endif
