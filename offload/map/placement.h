/* Device memory for an item, aligned as the host's is. */
#ifndef OA_OFFLOAD_MAP_PLACEMENT_H
#define OA_OFFLOAD_MAP_PLACEMENT_H

#include "offload/map/construct.h"

/* The address for the item's first byte, which lies *PADDING bytes into a block for oa_free. CROWD
 * is oa_table_crowd's. Ends the program if the device is full. */
uintptr_t oa_place_item(const struct oa_construct *construct, const struct oa_item *item,
                        size_t crowd, uint16_t *padding);

#endif
