/* Finding a library that the program has loaded, without loading it. */
#ifndef OA_MACHINE_LOADED_H
#define OA_MACHINE_LOADED_H

#include <stdatomic.h>

/* What is known of one library. It starts zeroed. */
struct oa_loaded {
    _Atomic(void *) library;
    _Atomic unsigned long long loads_when_absent;
};

/* A handle that is never closed, or NULL. It looks again only if libraries have come since. Must
 * be called with no lock held. */
void *oa_loaded_library(struct oa_loaded *known, const char *soname);

#endif
