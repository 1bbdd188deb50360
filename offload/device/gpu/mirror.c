#include "offload/device/gpu/mirror.h"

#include "abi/private.h"
#include "offload/base/records.h"
#include "offload/device/gpu/copy.h"
#include "offload/device/gpu/gpu.h"

#define CHUNK_BYTES (OA_MIRROR_CHUNK * sizeof(struct oa_mirrored_allocator))

_Static_assert((int)OA_MIRROR_CHUNK == (int)OA_FIRST_USER_INDEX,
               "a chunk mirrors one of the host's");

struct oa_mirror_chunk {
    void *entries;                     /* in device memory */
    uint32_t handles[OA_MIRROR_CHUNK]; /* what they hold */
};

struct workspace {
    struct oa_descriptor live[OA_MIRROR_CHUNK];
    struct oa_mirrored_allocator changed[OA_MIRROR_CHUNK];
};

static struct oa_mirror_chunk *chunk_at(struct oa_mirror *mirror, size_t number,
                                        struct oa_queue *queue)
{
    void *entries;
    if (mirror->chunks[number])
        return mirror->chunks[number];
    queue->status = oa_gpu_allocate(queue->device->memory, CHUNK_BYTES,
                                    "the allocators' descriptors", &entries, &queue->complaint);
    if (!entries)
        return NULL;
    oa_gpu_fill(queue, entries, 0, CHUNK_BYTES);
    oa_gpu_send(queue, (uintptr_t)mirror->directory + number * sizeof entries, &entries,
                sizeof entries);
    mirror->chunks[number] = oa_records_require(NULL, sizeof *mirror->chunks[number]);
    *mirror->chunks[number] = (struct oa_mirror_chunk){.entries = entries};
    return mirror->chunks[number];
}

/* Kernels count in the other entries, so only neighbours that have both changed share a copy. */
static void update_chunk(struct oa_mirror_chunk *chunk, struct workspace *workspace, size_t count,
                         struct oa_queue *queue)
{
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && chunk->handles[end] != workspace->live[end].handle;
             end++) {
            chunk->handles[end] = (uint32_t)workspace->live[end].handle;
            workspace->changed[end] =
                (struct oa_mirrored_allocator){.descriptor = workspace->live[end]};
        }
        oa_gpu_send(queue, (uintptr_t)chunk->entries + first * sizeof *workspace->changed,
                    &workspace->changed[first], (end - first) * sizeof *workspace->changed);
    }
}

oa_status oa_mirror_update(struct oa_mirror *mirror, uint64_t since, const struct oa_device *device,
                           struct oa_complaint *complaint)
{
    struct workspace *workspace = oa_records_require(NULL, sizeof *workspace);
    struct oa_queue queue;
    oa_queue_start(&queue, device);
    for (size_t first = OA_FIRST_USER_INDEX; queue.status == OA_OK; first += OA_MIRROR_CHUNK) {
        size_t count = oa_private_handles_read(&first, since, workspace->live);
        struct oa_mirror_chunk *chunk =
            count > 0 ? chunk_at(mirror, first / OA_MIRROR_CHUNK, &queue) : NULL;
        if (!chunk)
            break;
        update_chunk(chunk, workspace, count, &queue);
    }
    oa_free(workspace);
    return oa_queue_conclude(&queue, complaint);
}
