/* Starting a program on ompalloc: the libraries to preload, and their variables. */
#ifndef OA_TOOLS_ENVIRONMENT_H
#define OA_TOOLS_ENVIRONMENT_H

#include "watching.h"

/* What is not given is NULL. */
struct run_settings {
    const char *allocator, *min_size;
    const char *plan;
    char *places;
    bool keeps_offload;
    struct watching watching;
};

/* Returns only after a failure and its message, with the exit status for it. */
int become_program(const struct run_settings *settings, char **arguments);

#endif
