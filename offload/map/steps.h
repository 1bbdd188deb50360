/* The steps of an array section, read from the item's name. The compiler passes names under -g and
 * under any -Rpass= flag, and for some sections nothing else shows the steps. */
#ifndef OA_OFFLOAD_MAP_STEPS_H
#define OA_OFFLOAD_MAP_STEPS_H

#include <stdbool.h>
#include <stdint.h>

enum { OA_MAX_STEPS = 16 };

struct oa_steps {
    /* One for each subscript, the last one first. */
    struct oa_step {
        uint64_t value;    /* 1 if none is written, and 0 if it is not a plain number */
        bool has_variable; /* or a named constant, which looks the same */
        bool is_single;    /* the length is 1, so the step moves nothing */
    } from_last[OA_MAX_STEPS];
};

/* Without a name, all are 1. */
struct oa_steps oa_steps_in(const char *name);

#endif
