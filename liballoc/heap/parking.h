/* Blocks that were freed in a stream's order, while the work queued before may still use them.
 *
 * A parked block is dead to the program but not yet free to the heap, and stays charged to its
 * pool. It has a marker in its stream, and goes back to the heap once the stream has passed that.
 * Before then, only later work of the same stream can have it.
 *
 * Nothing runs in the background: each stream-ordered call polls a few streams in turn, and a
 * request that would otherwise fail waits. All functions must be called with no lock held. */
#ifndef OA_HEAP_PARKING_H
#define OA_HEAP_PARKING_H

#include "heap/block.h"
#include "machine/stream.h"

/* Parks a live block. If the stream cannot be marked, it waits for the stream and frees the block.
 * After a failure the block is still live. */
oa_status oa_park(const struct oa_block *block, const struct oa_stream *stream,
                  struct oa_complaint *complaint);

struct oa_parked_request {
    uint64_t owner; /* the allocator's handle */
    const struct oa_source *source;
    size_t size, alignment;
    bool is_pooled;
};

/* Makes a block live again that was parked on STREAM and is a close fit. False if there is none. */
bool oa_unpark(const struct oa_parked_request *request, const struct oa_stream *stream,
               struct oa_block *block);

/* Frees the blocks that the next few streams in turn have finished with. Never waits. */
void oa_parking_collect(void);

/* Until a block has been parked, and in a forked child, the rest has nothing to do. */
bool oa_parking_is_used(void);

/* Frees blocks that could help HEAP, which has refused SIZE bytes for CAUSE, and waits for them if
 * need be. False if it freed none. */
bool oa_parking_relieve(const struct oa_heap *heap, size_t size, oa_status cause);

/* Waits for an allocator's blocks and frees them. False if the driver fails, which is told. */
bool oa_parking_drain(uint64_t owner);

/* The same for all blocks. It also destroys the markers that are kept for later. */
void oa_parking_trim(void);

#endif
