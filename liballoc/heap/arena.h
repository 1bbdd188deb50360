/* An arena is the slabs and blocks that one heap has from one store, under that store's lock.
 * Threads on different shards thus fill their caches from different slabs. */
#ifndef OA_HEAP_ARENA_H
#define OA_HEAP_ARENA_H

#include "heap/heap.h"
#include "heap/size_class.h"
#include "heap/slab.h"

struct oa_arena {
    struct oa_heap *heap;
    struct oa_store *store;
    struct oa_arena *next;
    struct oa_list extents;
    uint32_t slab_counts[OA_CLASS_COUNT];
    struct oa_list with_room[OA_CLASS_COUNT];
};

/* How hard to try when no slab has room. */
enum oa_effort {
    OA_EFFORT_USUAL,
    OA_EFFORT_EXISTING, /* make no slab, but look in the other shards */
    OA_EFFORT_FRUGAL    /* look in the other shards, then make the smallest slab */
};

/* The arena for extents of SIZE bytes, made on first use. NULL without memory. */
struct oa_arena *oa_arena_for(struct oa_heap *heap, unsigned shard, size_t size);

/* Takes between one and *COUNT small blocks, and sets *COUNT. */
oa_status oa_arena_take_small(struct oa_arena *arena, unsigned size_class, enum oa_effort effort,
                              struct oa_ticket *tickets, size_t *count);

/* Returns small blocks to their slabs, in whichever arenas those are. The result is the slab memory
 * that they kept in use: each one's even share of its slab, among the blocks that were out. */
size_t oa_arenas_put_small(const struct oa_ticket *tickets, size_t count);

/* A block with an extent to itself. */
oa_status oa_arena_take_block(struct oa_arena *arena, size_t size, size_t alignment, bool growing,
                              void **block, bool *zeroed);

/* False if another thread has just freed it too. */
bool oa_arena_put_block(struct oa_extent *extent);

/* See oa_block_set_live. */
bool oa_arena_set_block_live(struct oa_extent *extent, bool live);

/* False if the block cannot have SIZE bytes where it lies. */
bool oa_arena_resize_block(struct oa_extent *extent, size_t size);

/* Gives back everything that HEAP has. No thread may still cache blocks of it. */
void oa_arenas_destroy(struct oa_heap *heap);

#endif
