/* Private copies, which are one launch's alone and never in the table. */
#ifndef OA_OFFLOAD_MAP_PRIVATE_H
#define OA_OFFLOAD_MAP_PRIVATE_H

#include "offload/map/construct.h"

static inline bool oa_may_have_private_copies(const struct oa_construct *construct)
{
    return construct->is_region && (construct->types & (OA_MAP_PRIVATE | OA_MAP_POINTEE));
}

/* Comes after the items are resolved, and before the pointers in mapped data are attached. */
void oa_private_copies_make(struct oa_construct *construct);

void oa_private_copies_free(struct oa_construct *construct);

#endif
