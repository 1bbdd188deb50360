/* Moving a construct's data. Each of these needs the use's mapping locked, and only queues. */
#ifndef OA_OFFLOAD_MAP_TRANSFER_H
#define OA_OFFLOAD_MAP_TRANSFER_H

#include "offload/map/construct.h"

/* Copies the use's items whose type has all the flags of WANTED, which has OA_MAP_TO or
 * OA_MAP_FROM. Attached pointers keep their values on both sides. */
void oa_transfer_items(struct oa_construct *construct, const struct oa_use *use, uint64_t wanted);

/* Attaches those of the use's pointers that the directive asks for. */
void oa_transfer_pointers(struct oa_construct *construct, const struct oa_use *use);

/* Points the device's copy of POINTER, which is SHIFT away, at that of its partner. */
void oa_transfer_pointer(struct oa_construct *construct, struct oa_item *pointer, uintptr_t shift);

#endif
