/* Mappings that no map clause ends, to device memory that is not theirs: `declare target` symbols
 * and associated buffers. */
#ifndef OA_OFFLOAD_TABLE_FIXED_H
#define OA_OFFLOAD_TABLE_FIXED_H

#include "offload/table/mapping.h"

/* Adding the same mapping again changes nothing, and succeeds. */
oa_status oa_fixed_add(struct oa_table *table, enum oa_mapping_kind kind, struct oa_range host,
                       uintptr_t device, const char *name, struct oa_complaint *complaint);

/* Removes the mapping of this kind that starts at HOST, and leads to DEVICE unless that is zero. */
oa_status oa_fixed_remove(struct oa_table *table, enum oa_mapping_kind kind, uintptr_t host,
                          uintptr_t device, struct oa_complaint *complaint);

#endif
