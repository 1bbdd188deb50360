/* Putting the program's own names and lines into messages. */
#ifndef OA_OFFLOAD_BASE_REPORT_H
#define OA_OFFLOAD_BASE_REPORT_H

#include "base/message.h"
#include "offload/base/compiler.h"
#include "offload/base/range.h"

struct oa_words {
    char text[200];
};

/* Such as "solver.c:30". LOCATION may be NULL. */
struct oa_words oa_show_location(const struct oa_location *location);

/* Such as "a[0:8] (declared at solver.c:12; 64 bytes at 0x7000)". NAME is a map clause's, a bare
 * symbol, or NULL. */
struct oa_words oa_show_data(const char *name, struct oa_range range);

/* Ends the program, as OpenMP asks when a directive cannot be carried out. */
_Noreturn void oa_terminate(void);

#define OA_FATAL(...) (oa_warn(__VA_ARGS__), oa_terminate())

#endif
