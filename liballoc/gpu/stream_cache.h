/* Blocks that were freed in a stream's order, while the work queued before may still use them.
 *
 * A pending block is dead to the program but not yet free to the heap, and stays charged to its
 * pool. It has an event in its stream, and goes back to the heap once the stream has passed that.
 * Before then, only later work of the same stream can have it.
 *
 * Nothing runs in the background: some stream-ordered calls poll a few streams in turn, and a
 * request that would otherwise fail waits. All functions must be called with no lock held. */
#ifndef OA_GPU_STREAM_CACHE_H
#define OA_GPU_STREAM_CACHE_H

#include "gpu/stream.h"
#include "heap/block.h"

/* Makes a live block pending. If the stream cannot be marked, it waits for the stream and frees the
 * block. After a failure the block is still live. */
oa_status oa_stream_cache_put(const struct oa_block *block, const struct oa_stream *stream,
                              struct oa_complaint *complaint);

struct oa_stream_request {
    uint64_t owner; /* the allocator's handle */
    const struct oa_backend *backend;
    size_t size, alignment;
    bool is_pooled;
};

/* Makes a block live again that was pending on STREAM and is a close fit. False if there is none.
 */
bool oa_stream_cache_take(const struct oa_stream_request *request, const struct oa_stream *stream,
                          struct oa_block *block);

/* Before a request of STREAM goes to BACKEND, which may be NULL: frees the blocks that the next few
 * streams in turn have finished with, unless there is too little to gain. Never waits. */
void oa_stream_cache_collect_for(const struct oa_stream *stream, const struct oa_backend *backend);

/* Until a block has been pending, and in a forked child, the rest has nothing to do. */
bool oa_stream_cache_is_used(void);

/* Frees blocks that could help HEAP, which has refused SIZE bytes for CAUSE, and waits for them if
 * need be. False if it freed none. */
bool oa_stream_cache_relieve(const struct oa_heap *heap, size_t size, oa_status cause);

/* Waits for an allocator's blocks and frees them. False if the driver fails, which is told. */
bool oa_stream_cache_drain(uint64_t owner);

/* The same for all blocks. It also destroys the events that are kept for later. */
void oa_stream_cache_trim(void);

#endif
