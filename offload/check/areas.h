/* The process's address space, as the kernel lists it. */
#ifndef OA_OFFLOAD_CHECK_AREAS_H
#define OA_OFFLOAD_CHECK_AREAS_H

#include "offload/base/range.h"

struct oa_area {
    struct oa_range range;
    bool is_readable, is_code, is_shared;
};

/* Visits them in ascending order. False if they cannot be read. It takes no lock and allocates
 * nothing, so it works in the copy of a process whose other threads are gone. */
bool oa_areas_visit(void (*visit)(const struct oa_area *area, void *context), void *context);

#endif
