/* Writing a kernel's packets into a hardware queue. */
#include <inttypes.h>
#include <sched.h>

#include "offload/device/hsa/context.h"

enum { QUEUE_PACKETS = 512 };

/* What follows the explicit arguments, from version 5 of the code objects on. Before that, zeros
 * are right. Remainders and offsets are always zero here. */
struct hidden_arguments {
    uint32_t teams[3];
    uint16_t threads[3], remainders[3];
    uint64_t reserved[2], offsets[3];
    uint16_t dimensions;
    uint64_t services[6];
    uint32_t dynamic_shared_bytes;
};

_Static_assert(offsetof(struct hidden_arguments, offsets) == 40 &&
                   offsetof(struct hidden_arguments, dimensions) == 64 &&
                   offsetof(struct hidden_arguments, dynamic_shared_bytes) == 120,
               "the compiler's layout");

/* ---- Preparing ---- */

/* The runtime calls this from a thread of its own. The kernel's signal will never change. */
static void note_fault(hsa_status_t fault, hsa_queue_t *source, void *context)
{
    (void)source;
    /* Release, with the acquire of a waiting stream, which goes on to read the kernel's message. */
    atomic_store_explicit(&((struct oa_hsa_queue *)context)->fault, fault, memory_order_release);
}

oa_status oa_hsa_create_queue(const struct oa_hsa_context *context, struct oa_hsa_queue *queue,
                              struct oa_complaint *complaint)
{
    hsa_agent_t agent = context->gpu->agent;
    hsa_queue_t *handle = NULL;
    uint32_t most = 0;
    OA_TRY(OA_ON_AGENT(context, OA_SHARED, complaint, hsa_agent_get_info, agent,
                       HSA_AGENT_INFO_QUEUE_MAX_SIZE, &most));
    OA_TRY(OA_ON_AGENT(context, OA_OURS, complaint, hsa_queue_create, agent,
                       (uint32_t)oa_min(most, QUEUE_PACKETS), HSA_QUEUE_TYPE_MULTI, note_fault,
                       queue, UINT32_MAX, UINT32_MAX, &handle));
    queue->handle = handle;
    return OA_OK;
}

/* A packet is checked only by the hardware, where a mistake ends the queue. The clauses of an
 * ompx_bare kernel come here unchecked. */
static bool fits_a_packet(const struct oa_grid *grid)
{
    uint64_t threads = 1;
    for (int i = 0; i < 3; i++)
        if ((threads *= grid->threads[i]) > 1024 ||
            (uint64_t)grid->teams[i] * grid->threads[i] > UINT32_MAX)
            return false;
    return true;
}

oa_status oa_hsa_prepare_dispatch(const struct oa_hsa_context *context, struct oa_hsa_queue *queue,
                                  const struct oa_gpu_code *code, const struct oa_grid *grid,
                                  struct oa_gpu_arguments arguments, struct oa_complaint *complaint)
{
    if (arguments.size > code->argument_bytes)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "the region passes %zu bytes, and its kernel takes %" PRIu32,
                           arguments.size, code->argument_bytes);
    if (!fits_a_packet(grid))
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "a team can have 1024 threads, and a dimension of the grid %" PRIu32,
                           UINT32_MAX);
    pthread_mutex_lock(&queue->lock);
    oa_status status = queue->handle ? OA_OK : oa_hsa_create_queue(context, queue, complaint);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

/* ---- Packets ---- */

static uint16_t header_of(hsa_packet_type_t type)
{
    return (uint16_t)(type << HSA_PACKET_HEADER_TYPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
}

/* PACKET is 64 bytes, whose first word makes it valid. */
static bool submit(const struct oa_hsa_context *context, struct oa_hsa_queue *queue,
                   const void *packet)
{
    enum { SIZE = sizeof(hsa_kernel_dispatch_packet_t) };
    const struct oa_hsa_calls *calls = context->gpu->calls;
    hsa_queue_t *handle = queue->handle;
    uint64_t index = calls->hsa_queue_add_write_index_relaxed(handle, 1);
    while (index - calls->hsa_queue_load_read_index_scacquire(handle) >= handle->size) {
        /* Relaxed: the stream reads it again. */
        if (atomic_load_explicit(&queue->fault, memory_order_relaxed) != HSA_STATUS_SUCCESS ||
            oa_hsa_has_memory_fault(context))
            return false;
        sched_yield();
    }
    uint32_t *slot = (uint32_t *)((char *)handle->base_address + index % handle->size * SIZE),
             first;
    memcpy(&first, packet, sizeof first);
    memcpy(slot + 1, (const char *)packet + sizeof first, SIZE - sizeof first);
    /* Release: the GPU may read a packet as soon as it is valid, before the doorbell rings. */
    __atomic_store_n(slot, first, __ATOMIC_RELEASE);
    calls->hsa_signal_store_screlease(handle->doorbell_signal, (hsa_signal_value_t)index);
    return true;
}

bool oa_hsa_fence(const struct oa_hsa_context *context, struct oa_hsa_queue *queue,
                  hsa_signal_t done)
{
    hsa_barrier_and_packet_t barrier = {.header = header_of(HSA_PACKET_TYPE_BARRIER_AND) |
                                                  1 << HSA_PACKET_HEADER_BARRIER,
                                        .completion_signal = done};
    pthread_mutex_lock(&queue->lock);
    bool is_queued = submit(context, queue, &barrier);
    pthread_mutex_unlock(&queue->lock);
    return is_queued;
}

static uint16_t dimensions_of(const struct oa_grid *grid)
{
    uint16_t dimensions = 3;
    while (dimensions > 1 && grid->teams[dimensions - 1] == 1 && grid->threads[dimensions - 1] == 1)
        dimensions--;
    return dimensions;
}

/* The compiler leaves them out of a kernel that reads none. */
static void write_hidden_arguments(const struct oa_hsa_dispatch *dispatch)
{
    const struct oa_grid *grid = dispatch->grid;
    struct hidden_arguments hidden;
    memset(&hidden, 0, sizeof hidden);
    for (int i = 0; i < 3; i++) {
        hidden.teams[i] = grid->teams[i];
        hidden.threads[i] = (uint16_t)grid->threads[i];
    }
    hidden.dimensions = dimensions_of(grid);
    hidden.dynamic_shared_bytes = grid->shared_bytes;
    memcpy(dispatch->arguments.bytes + dispatch->arguments.size, &hidden,
           oa_min(sizeof hidden, dispatch->code->argument_bytes - dispatch->arguments.size));
}

bool oa_hsa_dispatch(struct oa_hsa_queue *queue, const struct oa_hsa_dispatch *dispatch)
{
    const struct oa_hsa_context *context = dispatch->module->context;
    const struct oa_grid *grid = dispatch->grid;
    if (dispatch->module->version >= 5)
        write_hidden_arguments(dispatch);
    /* Neither has the barrier bit, so the kernels of other streams run alongside. */
    hsa_barrier_and_packet_t barrier = {.header = header_of(HSA_PACKET_TYPE_BARRIER_AND),
                                        .dep_signal = {dispatch->after}};
    hsa_kernel_dispatch_packet_t kernel = {
        .header = header_of(HSA_PACKET_TYPE_KERNEL_DISPATCH),
        .setup = (uint16_t)(dimensions_of(grid) << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS),
        .workgroup_size_x = (uint16_t)grid->threads[0],
        .workgroup_size_y = (uint16_t)grid->threads[1],
        .workgroup_size_z = (uint16_t)grid->threads[2],
        .grid_size_x = grid->teams[0] * grid->threads[0],
        .grid_size_y = grid->teams[1] * grid->threads[1],
        .grid_size_z = grid->teams[2] * grid->threads[2],
        .private_segment_size = dispatch->code->private_bytes,
        .group_segment_size = dispatch->code->shared_bytes + grid->shared_bytes,
        .kernel_object = dispatch->code->handle,
        .kernarg_address = dispatch->arguments.bytes,
        .completion_signal = dispatch->done};
    pthread_mutex_lock(&queue->lock);
    bool is_queued = (!dispatch->after.handle || submit(context, queue, &barrier)) &&
                     submit(context, queue, &kernel);
    pthread_mutex_unlock(&queue->lock);
    return is_queued;
}
