/* The pool_size trait, counted in the bytes that were asked for. */
#ifndef OA_DEVICERTL_ALLOCATOR_BUDGET_H
#define OA_DEVICERTL_ALLOCATOR_BUDGET_H

#include "allocator/handles.h"

/* The count that the caller's requests go to. NULL if there is no memory for it. */
oa_word *oa_budget_of(oa_allocator handle, const struct oa_policy *policy);

/* False, and no change, if SIZE does not fit. */
bool oa_device_budget_charge(oa_word *used, uint64_t size, uint64_t pool_size);

/* The allocator may have been destroyed since. */
void oa_device_budget_refund(oa_allocator handle, oa_word *used, uint64_t size);

#endif
