/* What the processes' resident memory was made of at its peak. The kernel gives the whole. The
 * parts are from the moments at which they could be had, and the last is what they leave. */
#ifndef OA_TOOLS_REPORT_RESIDENCE_H
#define OA_TOOLS_REPORT_RESIDENCE_H

#include <jansson.h>
#include <stdint.h>

struct residence {
    int64_t whole; /* zero if the report does not say */
    int64_t served, static_arrays, stack, files, other;
};

struct residence residence_of(json_t *report);

#endif
