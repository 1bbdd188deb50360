#include "offload/device/gpu/copy.h"

#include <string.h>

#include "abi/private.h"
#include "offload/device/gpu/stream.h"

/* Pieces smaller than a staging buffer let the GPU start on one while the CPU copies the next. */
#define PIECE (OA_STAGING_BYTES / 4)

/* Up to here, staging costs less than a further call of the driver. */
#define SMALL (64 * OA_KIB)

static void open_copy(struct oa_queue *queue, struct oa_open_copy copy)
{
    ((struct oa_gpu_stream *)queue->stream)->open_copy = copy;
}

void oa_gpu_send(struct oa_queue *queue, uintptr_t to, const void *from, size_t size)
{
    for (size_t done = 0; done < size; done += PIECE) {
        size_t part = oa_min(PIECE, size - done);
        char *room = oa_gpu_stage(queue, part, NULL);
        if (!room)
            return;
        memcpy(room, (const char *)from + done, part);
        open_copy(queue, (struct oa_open_copy){to + done, room, part, OA_TO_DEVICE});
    }
}

static void receive(struct oa_queue *queue, char *to, uintptr_t from, size_t size)
{
    for (size_t done = 0; done < size; done += PIECE) {
        size_t part = oa_min(PIECE, size - done);
        char *room = oa_gpu_stage(queue, part, to + done);
        if (!room)
            return;
        open_copy(queue, (struct oa_open_copy){from + done, room, part, OA_FROM_DEVICE});
    }
}

/* A call of the driver costs as much as copying many kilobytes. So the pointers that are attached
 * in an array of structs are written into the array's own copy, and what lies between them comes
 * back in one. A copy must keep to one of the driver's allocations, which a page of ompalloc's
 * does. */
static bool join_open_copy(struct oa_gpu_stream *stream, void *to, const void *from, size_t size,
                           enum oa_direction direction)
{
    enum { PAGE = 4096 };
    const struct oa_open_copy *open = &stream->open_copy;
    struct oa_range range = oa_range_at(open->device, open->size);
    if (open->size == 0 || direction != open->direction || size > PAGE)
        return false;
    if (direction == OA_TO_DEVICE) {
        if (!oa_range_covers(range, oa_range_at((uintptr_t)to, size)))
            return false;
        memcpy(open->room + ((uintptr_t)to - range.begin), from, size);
        return true;
    }
    enum oa_gpu_memory memory;
    uintptr_t begin = (uintptr_t)from;
    return begin >= range.end && begin / PAGE == (range.end - 1) / PAGE &&
           oa_private_gpu_of(from, &memory) &&
           oa_gpu_stage_more(stream, begin - range.begin, size, to);
}

/* Where the GPU reaches host memory without staging, or zero. */
static uintptr_t direct_address(const struct oa_gpu_device *gpu, const void *host, size_t size)
{
    struct oa_complaint complaint;
    uintptr_t address = (uintptr_t)oa_private_gpu_address(gpu->gpu, host, size);
    if (address != 0 || size <= SMALL ||
        gpu->vendor->find_pinned(gpu->context, (uintptr_t)host, size, &address, &complaint) ==
            OA_OK)
        return address;
    OA_WARN_ONCE("cannot tell whether %p is pinned, so its copy is staged (said only once): %s",
                 host, complaint.text);
    return 0;
}

void oa_gpu_copy(struct oa_queue *queue, void *to, const void *from, size_t size,
                 enum oa_direction direction)
{
    if (size == 0 || (queue->stream && join_open_copy(queue->stream, to, from, size, direction)) ||
        !oa_gpu_stream_of(queue))
        return;
    const struct oa_gpu_device *gpu = queue->device->gpu;
    uintptr_t source =
        direction == OA_TO_DEVICE ? direct_address(gpu, from, size) : (uintptr_t)from;
    uintptr_t target = direction == OA_FROM_DEVICE ? direct_address(gpu, to, size) : (uintptr_t)to;
    if (direction == OA_TO_DEVICE && source == 0)
        oa_gpu_send(queue, target, from, size);
    else if (direction == OA_FROM_DEVICE && target == 0)
        receive(queue, to, source, size);
    else
        OA_ON_STREAM(queue, copy, target, source, size, direction);
}

bool oa_gpu_copy_from_peer(struct oa_queue *queue, void *to, const struct oa_device *peer,
                           const void *from, size_t size)
{
    if (!oa_gpu_stream_of(queue))
        return true;
    queue->status = oa_gpu_device_start(peer->gpu, &queue->complaint);
    if (queue->status != OA_OK ||
        OA_ON_STREAM(queue, copy_from_peer, (uintptr_t)to, peer->gpu->context, (uintptr_t)from,
                     size) != OA_UNAVAILABLE)
        return true;
    queue->status = OA_OK;
    return false;
}

static void fill_by_copy(struct oa_queue *queue, uintptr_t to, int byte, size_t size)
{
    char *room = size > 0 ? oa_gpu_stage(queue, size, NULL) : NULL;
    if (room)
        OA_ON_STREAM(queue, copy, to, (uintptr_t)memset(room, byte, size), size, OA_TO_DEVICE);
}

/* HSA fills only whole, aligned words. */
void oa_gpu_fill(struct oa_queue *queue, void *to, int byte, size_t size)
{
    size_t head = size <= SMALL ? size : oa_gap_to_alignment(to, sizeof(uint32_t));
    size_t words = (size - head) / sizeof(uint32_t), tail = (size - head) % sizeof(uint32_t);
    if (words > 0 && oa_gpu_stream_of(queue))
        OA_ON_STREAM(queue, fill, (uintptr_t)to + head, UINT32_C(0x01010101) * (uint8_t)byte,
                     words);
    fill_by_copy(queue, (uintptr_t)to, byte, head);
    fill_by_copy(queue, (uintptr_t)to + size - tail, byte, tail);
}
