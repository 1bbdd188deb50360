/* The global pool's small blocks: slots of one size in a page. An OFFSET counts from its first
 * page, and all of LANES make a call together. */
#ifndef OA_DEVICERTL_MEMORY_SLABS_H
#define OA_DEVICERTL_MEMORY_SLABS_H

#include "arch/arch.h"

void *oa_slab_allocate(oa_lanes lanes, uint32_t size, uint32_t alignment);

/* Zero if the page has no slots. */
uint32_t oa_slab_class_at(uint64_t offset);

size_t oa_slab_size_of(uint64_t offset, uint32_t class);
bool oa_slab_free(oa_lanes lanes, uint64_t offset, uint32_t class);
void oa_slab_free_alone(uint64_t offset, uint32_t class);

#endif
