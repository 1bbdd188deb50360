/* The note that each block of a observed heap has: the site that allocated it, and its size. Notes
 * are relaxed as tags are, except where one vouches for a guard. */
#ifndef OA_OBSERVE_BLOCK_INFO_H
#define OA_OBSERVE_BLOCK_INFO_H

#include "heap/block.h"

/* The bytes that follow each such block to catch writes past its end. Zero unless checking; set
 * before anything is observed. */
extern OA_HIDDEN size_t oa_guard_size;

static inline struct oa_note *oa_note_of(const struct oa_block *block)
{
    return block->tag ? block->tag : &block->extent->note;
}

/* Zero while the program does not hold the block. */
static inline uint32_t oa_noted_site(const struct oa_block *block)
{
    /* Acquire: see oa_note_write. */
    return atomic_load_explicit(&oa_note_of(block)->site, memory_order_acquire);
}

/* As it was requested. */
static inline size_t oa_noted_size(const struct oa_block *block)
{
    return block->tag ? atomic_load_explicit(&oa_note_of(block)->size, memory_order_relaxed)
                      : block->extent->requested - oa_guard_size;
}

OA_INLINE void oa_note_write(struct oa_note *note, uint32_t site, size_t size)
{
    atomic_store_explicit(&note->size, (uint16_t)size, memory_order_relaxed);
    /* Release: a thread that checks all blocks at exit sees the size and the guard. */
    atomic_store_explicit(&note->site, site, memory_order_release);
}

#endif
