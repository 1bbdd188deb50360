/* Queues. The doorbell turns packets into work. Only a barrier packet or the barrier bit orders
 * them, and a slot stays in use until its packet is done. */
#include <pthread.h>
#include <stdlib.h>

#include "../core/control.h"
#include "executables.h"

union slot {
    uint16_t header;
    hsa_kernel_dispatch_packet_t kernel;
    hsa_barrier_and_packet_t barrier;
};

struct queue {
    struct object object;
    hsa_queue_t handle;
    int device;
    void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data);
    void *data;
    hsa_status_t fault;
    uint64_t written, taken, read; /* indices; packets from `read` to `taken` have become work */
    uint64_t fence;                /* the ticket that any new packet waits for */
    uint64_t tickets[];            /* for each slot */
};

struct packet {
    struct work work; /* a kernel's payload is its arguments as they were at the doorbell */
    struct queue *queue;
    const union slot *slot;
    union slot copy;
    struct stand_in_launch launch;
};

/* A work's `uses`, before COMPLETION. */
enum { OWN_QUEUE, EXECUTABLE, ARGUMENTS };

/* ---- Running ---- */

static void *call_back(void *record)
{
    struct queue *queue = record;
    queue->callback(queue->fault, &queue->handle, queue->data);
    return NULL;
}

/* The queue stops for good, no signal changes, and a thread of the runtime tells the program. */
static void report_fault(struct queue *queue, hsa_status_t fault)
{
    pthread_t thread;
    queue->fault = fault;
    if (fault == (hsa_status_t)HSA_STATUS_ERROR_MEMORY_FAULT) {
        report_memory_fault(queue->device);
        return;
    }
    if (!queue->callback)
        stop("a kernel has failed with %#x, and its queue has no callback", fault);
    if (pthread_create(&thread, NULL, call_back, queue) != 0)
        stop("cannot start a thread");
    pthread_detach(thread);
}

static hsa_status_t run_dispatch(const struct packet *packet)
{
    const hsa_kernel_dispatch_packet_t *own = &packet->copy.kernel;
    const struct executable_symbol *kernel = find_object(SYMBOL, own->kernel_object);
    size_t size = number(kernel->kernel, ".kernarg_segment_size");
    if (size > 0 && memcmp(packet->work.payload, own->kernarg_address, size) != 0)
        stop("the arguments at %p have changed before their kernel has run", own->kernarg_address);
    TRY(planned_failure("queued kernel"));
    enum gpusim_status status =
        run_kernel(&kernel->symbol, &packet->launch, packet->work.payload, size);
    return status == GPUSIM_OK     ? HSA_STATUS_SUCCESS
           : status == GPUSIM_TRAP ? HSA_STATUS_ERROR_EXCEPTION
                                   : (hsa_status_t)HSA_STATUS_ERROR_MEMORY_FAULT;
}

static unsigned type_of(const union slot *slot)
{
    return slot->header & ((1U << HSA_PACKET_HEADER_WIDTH_TYPE) - 1);
}

static void run(struct work *work)
{
    const struct packet *packet = (struct packet *)work;
    if (packet->queue->fault)
        return;
    if (memcmp(&packet->slot->kernel, &packet->copy.kernel, sizeof packet->copy.kernel) != 0)
        stop("a packet is overwritten before the read index has passed it");
    hsa_status_t fault = type_of(&packet->copy) == HSA_PACKET_TYPE_KERNEL_DISPATCH
                             ? run_dispatch(packet)
                             : HSA_STATUS_SUCCESS;
    if (fault)
        report_fault(packet->queue, fault);
    else
        complete(work, false);
}

/* Its payload is the signals that it has yet to see at 0. */
static bool has_seen_signals(struct work *work, uint64_t *helper)
{
    hsa_signal_t *signals = work->payload;
    for (size_t i = 0; i < COUNT(((union slot *)NULL)->barrier.dep_signal); i++) {
        if (!signals[i].handle)
            continue;
        if (!is_zero(signals[i], helper))
            return false;
        count_dependent(signals[i], -1);
        signals[i].handle = 0;
    }
    return true;
}

/* ---- The doorbell ---- */

static void take_kernel(struct packet *packet)
{
    const hsa_kernel_dispatch_packet_t *own = &packet->copy.kernel;
    const struct executable_symbol *kernel = find_object(SYMBOL, own->kernel_object);
    packet->launch = latest_launch = check_dispatch(own, kernel, packet->queue->device);
    check_arguments(own, kernel, &packet->launch);
    size_t size = number(kernel->kernel, ".kernarg_segment_size");
    packet->work.payload = new_record(size);
    packet->work.uses[EXECUTABLE] = kernel->symbol.module->object.id;
    if (size > 0) {
        memcpy(packet->work.payload, own->kernarg_address, size);
        packet->work.uses[ARGUMENTS] = allocation_at((uintptr_t)own->kernarg_address)->object.id;
    }
}

static void take_barrier(struct packet *packet)
{
    const hsa_barrier_and_packet_t *own = &packet->copy.barrier;
    packet->work.payload =
        memcpy(new_record(sizeof own->dep_signal), own->dep_signal, sizeof own->dep_signal);
    for (size_t i = 0; i < COUNT(own->dep_signal); i++)
        if (own->dep_signal[i].handle)
            count_dependent(own->dep_signal[i], 1);
    packet->work.is_ready = has_seen_signals;
    packet->queue->fence = packet->work.object.id;
}

static uint64_t take_packet(struct queue *queue, const union slot *slot)
{
    struct packet *packet = create_work(sizeof *packet, RUNTIME, run);
    packet->queue = queue;
    packet->slot = slot;
    packet->copy = *slot;
    packet->work.uses[OWN_QUEUE] = queue->object.id;
    order_after(&packet->work, queue->fence);
    if (slot->header >> HSA_PACKET_HEADER_BARRIER & 1) {
        for (uint64_t i = queue->read; i < queue->taken; i++)
            order_after(&packet->work, queue->tickets[i % queue->handle.size]);
        queue->fence = packet->work.object.id;
    }
    if (type_of(slot) == HSA_PACKET_TYPE_KERNEL_DISPATCH)
        take_kernel(packet);
    else if (type_of(slot) == HSA_PACKET_TYPE_BARRIER_AND)
        take_barrier(packet);
    else
        stop("the stand-in has no packets of type %u", type_of(slot));
    /* Both kinds have it in the same place. */
    if (slot->kernel.completion_signal.handle)
        expect_completion(&packet->work, signal_of(slot->kernel.completion_signal));
    return packet->work.object.id;
}

static union slot *slot_at(const struct queue *queue, uint64_t index)
{
    return (union slot *)queue->handle.base_address + index % queue->handle.size;
}

/* Another thread may have claimed an earlier slot, and will ring when it has filled it. */
static void ring(struct signal *doorbell, hsa_signal_value_t index)
{
    struct queue *queue = doorbell->queue;
    if ((uint64_t)index >= queue->written)
        stop("the doorbell is rung for packet %ld, and the write index is %lu", index,
             queue->written);
    if ((uint64_t)index >= queue->read + queue->handle.size)
        stop("packet %ld is written before the queue has room for it", index);
    doorbell->value = index > doorbell->value ? index : doorbell->value;
    for (; queue->taken <= (uint64_t)doorbell->value; queue->taken++) {
        const union slot *slot = slot_at(queue, queue->taken);
        /* Acquire, with the release that made the packet valid. */
        if ((uint8_t)__atomic_load_n(&slot->header, __ATOMIC_ACQUIRE) == HSA_PACKET_TYPE_INVALID)
            break;
        queue->tickets[queue->taken % queue->handle.size] = take_packet(queue, slot);
    }
}

/* ---- Calls ---- */

static void clean_up(void *record)
{
    struct queue *queue = record;
    destroy_owned(queue->object.id);
    free(queue->handle.base_address);
}

hsa_status_t
hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                 void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data), void *data,
                 uint32_t private_segment_size, uint32_t group_segment_size, hsa_queue_t **queue)
{
    STARTED_CALL();
    (void)private_segment_size, (void)group_segment_size; /* hints */
    int device;
    TRY(find_agent(agent, &device));
    REQUIRE_ARGUMENT(queue && __builtin_popcount(size) == 1 && size <= MAX_QUEUE_SIZE);
    REQUIRE_ARGUMENT(type == HSA_QUEUE_TYPE_MULTI || type == HSA_QUEUE_TYPE_SINGLE);
    REQUIRE(device != HOST, HSA_STATUS_ERROR_INVALID_QUEUE_CREATION, "the agent is no GPU");
    size = size > MIN_QUEUE_SIZE ? size : MIN_QUEUE_SIZE;
    struct queue *own = create_object(QUEUE, sizeof *own + size * sizeof *own->tickets, RUNTIME);
    struct signal *doorbell = create_object(DOORBELL, sizeof *doorbell, own->object.id);
    doorbell->ring = ring;
    doorbell->queue = own;
    own->object.clean_up = clean_up;
    own->handle = (hsa_queue_t){.type = type,
                                .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
                                .base_address = new_record(size * sizeof(union slot)),
                                .doorbell_signal = {doorbell->object.id},
                                .size = size,
                                .id = own->object.id};
    own->device = device;
    own->callback = callback;
    own->data = data;
    for (uint32_t i = 0; i < size; i++)
        slot_at(own, i)->header = HSA_PACKET_TYPE_INVALID;
    *queue = &own->handle;
    return HSA_STATUS_SUCCESS;
}

static struct queue *queue_of(const hsa_queue_t *handle)
{
    for (struct queue *each = oldest_object(QUEUE); each; each = newer_object(each))
        if (&each->handle == handle)
            return each;
    stop("%p is no queue, or is destroyed", (void *)handle);
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue)
{
    STARTED_CALL();
    REQUIRE_ARGUMENT(queue);
    struct queue *own = queue_of(queue);
    if (own->fault)
        finish_all();
    require_idle(own->object.id, (uintptr_t)queue);
    destroy_object(own);
    return HSA_STATUS_SUCCESS;
}

/* Who has claimed a slot that is still in use is waiting for it, so its packet runs. */
static uint64_t read_index(struct queue *queue)
{
    for (; queue->read < queue->taken; queue->read++) {
        uint64_t ticket = queue->tickets[queue->read % queue->handle.size];
        bool is_awaited = queue->written - queue->read > queue->handle.size;
        if (!(is_awaited ? finish(ticket) : poll_work(ticket)) || queue->fault)
            break;
        slot_at(queue, queue->read)->header = HSA_PACKET_TYPE_INVALID;
    }
    return queue->read;
}

#define LOADS(order)                                                                               \
    uint64_t hsa_queue_load_read_index_##order(const hsa_queue_t *queue)                           \
    {                                                                                              \
        CALL();                                                                                    \
        return read_index(queue_of(queue));                                                        \
    }                                                                                              \
    uint64_t hsa_queue_load_write_index_##order(const hsa_queue_t *queue)                          \
    {                                                                                              \
        CALL();                                                                                    \
        return queue_of(queue)->written;                                                           \
    }

#define ADD(order)                                                                                 \
    uint64_t hsa_queue_add_write_index_##order(const hsa_queue_t *queue, uint64_t value)           \
    {                                                                                              \
        CALL();                                                                                    \
        return (queue_of(queue)->written += value) - value;                                        \
    }

LOADS(relaxed)
LOADS(scacquire)
ADD(relaxed)
ADD(scacquire)
ADD(screlease)
ADD(scacq_screl)
