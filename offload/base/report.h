/* Putting the program's own names and lines into messages. */
#ifndef OA_OFFLOAD_BASE_REPORT_H
#define OA_OFFLOAD_BASE_REPORT_H

#include "base/text.h"
#include "offload/base/compiler.h"
#include "offload/base/range.h"

struct oa_words {
    char text[200];
};

/* The parts of a map clause's name or of a location. Those that are not known are empty. */
struct oa_source {
    struct oa_text variable, file, line;
};

/* NAME is a map clause's, a bare symbol, or NULL. */
struct oa_source oa_source_of_name(const char *name);
bool oa_name_is_flangs(const char *name);

struct oa_source oa_source_of_location(const struct oa_location *location);

/* Such as "solver.c:30". LOCATION may be NULL. */
struct oa_words oa_show_location(const struct oa_location *location);

/* Such as "a[0:8] (declared at solver.c:12; 64 bytes at 0x7000)". */
struct oa_words oa_show_data(const char *name, struct oa_range range);

/* Ends the program, as OpenMP asks when a directive cannot be carried out. */
_Noreturn void oa_terminate(void);

#define OA_FATAL(...) (oa_warn(__VA_ARGS__), oa_terminate())

#endif
