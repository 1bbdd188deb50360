/* Which library a call of malloc comes from, by its return address. */
#ifndef OA_MALLOC_CALLERS_H
#define OA_MALLOC_CALLERS_H

#include "abi/private_malloc.h"

enum oa_caller {
    OA_CALLER_PROGRAM,
    OA_CALLER_C_LIBRARY,
    /* A library that the heap may call in order to serve a block: the dynamic loader, the unwinder,
     * memkind or a GPU's driver. It may hold a lock of its own, or be halfway through a change,
     * whether ompalloc has called it or the program has. */
    OA_CALLER_BENEATH
};

/* Before the heap serves malloc. */
void oa_callers_prepare(const struct oa_malloc_settings *settings);

enum oa_caller oa_caller_kind(const void *caller);

#endif
