/* Changing a program's memory without rebuilding it: OMPALLOC_MAP and OMPALLOC_LIMIT.
 *
 *     high_bw=large_cap, low_lat=default
 *     high_bw=default:pool_size=1G,alignment=64; const=pinned
 *     high_bw=16G, large_cap=25% */
#ifndef OA_ALLOCATOR_OVERRIDES_H
#define OA_ALLOCATOR_OVERRIDES_H

#include "base/text.h"

/* Both only check the text, unless they are to APPLY it, which is done before the library has
 * started. */
oa_status oa_maps_from_text(struct oa_text text, bool apply, struct oa_complaint *complaint);
oa_status oa_limits_from_text(struct oa_text text, bool apply, struct oa_complaint *complaint);

#endif
