/* What each block of an observed heap has in its info: the site that allocated it, and its size. */
#ifndef OA_OBSERVE_BLOCK_INFO_H
#define OA_OBSERVE_BLOCK_INFO_H

#include "heap/block.h"

/* The bytes that follow each such block to catch writes past its end. Zero unless checking; set
 * before anything is observed. */
extern OA_HIDDEN size_t oa_guard_size;

/* Zero while the program does not hold the block. */
static inline uint32_t oa_site_of(const struct oa_block *block)
{
    /* Acquire: see oa_info_set_site. */
    return atomic_load_explicit(&block->info->site, memory_order_acquire);
}

OA_INLINE void oa_info_set_site(struct oa_block_info *info, uint32_t site)
{
    /* Release: a thread that checks all blocks at exit sees the size and the guard. */
    atomic_store_explicit(&info->site, site, memory_order_release);
}

static inline size_t oa_requested_size(const struct oa_block *block)
{
    size_t size = oa_block_is_in_slab(block) ? oa_info_size(block->info) : block->extent->requested;
    return size - oa_min(size, oa_guard_size);
}

#endif
