/* Finding, and on entry creating, the mapping that each item falls in. */
#ifndef OA_OFFLOAD_MAP_RESOLVE_H
#define OA_OFFLOAD_MAP_RESOLVE_H

#include "offload/map/construct.h"

/* Fills in the construct's uses, and each item's shift. SETTLE is called for each use once it has
 * all its items, with its mapping locked. It may leave it locked. */
void oa_resolve(struct oa_construct *construct,
                void (*settle)(struct oa_construct *construct, struct oa_use *use));

#endif
