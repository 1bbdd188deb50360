/* What runs on a thread's own fiber: the calls from device code, and the hand-over among lanes. */
#include "gpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

/* A thread waits at its first plain stores, where a missing lock shows, and then at few. */
enum { PLAIN_STORE_PERIOD = 256 };

static inline uint64_t read_small(const void *address, uint64_t size)
{
    uint32_t four;
    uint64_t eight = 0;
    if (size == 4)
        return memcpy(&four, address, 4), four;
    if (size == 8)
        return memcpy(&eight, address, 8), eight;
    for (uint64_t i = 0; i < size; i++)
        eight = eight << 8 | ((const unsigned char *)address)[i];
    return eight;
}

static inline void settle_store(void)
{
    if (gpu.stored && read_small(gpu.stored, gpu.stored_size) != gpu.overwritten) {
        gpu.idle = 0;
        gpu.warp->idle_rounds = 0;
    }
    gpu.stored = NULL;
}

/* Goes on with the step's next lane, or after its last with the scheduler. */
static inline void pass_on(void **from)
{
    void *to = gpu.scheduler;
    gpu.lane = NULL;
    if (gpu.batch) {
        lane_mask later = gpu.batch & gpu.warp->later;
        gpu.lane = first_lane(gpu.warp, later ? later : gpu.batch);
        gpu.batch &= ~gpu.lane->bit;
        to = gpu.lane->context;
    }
    switch_fiber(from, to);
}

void run_lanes(struct warp *warp, lane_mask lanes)
{
    gpu.warp = warp;
    gpu.batch = lanes;
    pass_on(&gpu.scheduler);
}

static inline void await_turn(struct lane *lane, enum gpusim_operation operation)
{
    settle_store();
    lane->operation = operation;
    pass_on(&lane->context);
}

void run_thread(void)
{
    gpu.entry->run(gpu.launch.arguments);
    /* On AMD a lane that has returned only idles, so this must not wait for a turn. */
    settle_store();
    struct lane *lane = gpu.lane;
    retire(lane->warp, lane->bit);
    pass_on(&lane->context);
    abort();
}

EXPORT uint64_t gpusim_operate(uint64_t site, uint64_t operation, uint64_t first, uint64_t second,
                               uint64_t third, uint64_t fourth)
{
    struct lane *lane = gpu.lane;
    lane->site = site >> gpu.site_shift;
    if (operation < GPUSIM_PROCEED) {
        settle_store();
        return answer(lane, operation, first, second, third);
    }
    lane->arguments[0] = first;
    lane->arguments[1] = second;
    lane->arguments[2] = third;
    lane->arguments[3] = fourth;
    await_turn(lane, operation);
    return lane->result;
}

static void check_address(const struct lane *lane, uint64_t address, uint64_t size,
                          uint64_t alignment)
{
    if (is_private(address) && address - (uintptr_t)lane->stack >= STACK_BYTES)
        fail(GPUSIM_BAD_ADDRESS, lane, "%#" PRIx64 " is on the stack of another thread", address);
    if (is_shared(address) && address + size > GPUSIM_SHARED_BASE + gpu.shared_bytes)
        fail(GPUSIM_BAD_ADDRESS, lane, "%#" PRIx64 " is past the end of shared memory", address);
    if (address & (alignment - 1))
        fail(GPUSIM_BAD_ADDRESS, lane, "%#" PRIx64 " is not aligned to %" PRIu64 " bytes", address,
             alignment);
}

EXPORT void gpusim_access(uint64_t site, uint64_t kind, uint64_t address, uint64_t size,
                          uint64_t alignment)
{
    struct lane *lane = gpu.lane;
    lane->site = site >> gpu.site_shift;
    if (size == 0)
        return;
    check_address(lane, address, size, alignment);
    /* PTX allows its atomic instructions and orders only in global and shared memory. */
    if (kind >= GPUSIM_ATOMIC_LOAD && is_private(address) && !gpu.object->is_lockstep)
        fail(GPUSIM_BAD_ADDRESS, lane,
             "an atomic access to %#" PRIx64 ", which is the thread's local memory", address);
    if (kind == GPUSIM_PLAIN_LOAD || is_private(address))
        return;

    gpu.accesses[is_shared(address)][kind]++;
    if (kind != GPUSIM_PLAIN_STORE || ++lane->plain_stores <= PLAIN_STORE_PERIOD ||
        lane->plain_stores % PLAIN_STORE_PERIOD == 0)
        await_turn(lane, GPUSIM_PROCEED);
    if (kind == GPUSIM_VOLATILE_LOAD || kind == GPUSIM_ATOMIC_LOAD)
        return;
    settle_store();
    if (size > sizeof gpu.overwritten) {
        gpu.idle = 0;
        return;
    }
    gpu.overwritten = read_small((void *)address, size);
    gpu.stored = (void *)address;
    gpu.stored_size = size;
}

EXPORT void gpusim_loop(uint64_t site)
{
    struct lane *lane = gpu.lane;
    uint32_t own = site >> gpu.site_shift;
    if (!own)
        return;
    lane->site = own;
    await_turn(lane, GPUSIM_LOOP);
}

static struct frame *find_frame(struct frame *caller, uint32_t site)
{
    struct frame **link = &caller->callees;
    while (*link && (*link)->site != site)
        link = &(*link)->sibling;
    struct frame *frame = *link;
    if (frame)
        *link = frame->sibling;
    else if ((frame = malloc(sizeof *frame)))
        *frame = (struct frame){.caller = caller, .site = site, .depth = caller->depth + 1};
    else
        fail(GPUSIM_BAD_LAUNCH, NULL, "no memory for its calls");
    /* The warp's other lanes are about to ask for the same. */
    frame->sibling = caller->callees;
    caller->callees = frame;
    return frame;
}

EXPORT void gpusim_enter(uint64_t site)
{
    struct lane *lane = gpu.lane;
    struct frame *latest = lane->frame->callees;
    uint32_t own = site >> gpu.site_shift;
    lane->frame = latest && latest->site == own ? latest : find_frame(lane->frame, own);
    lane->site = 0;
}

EXPORT void gpusim_leave(void)
{
    gpu.lane->site = gpu.lane->frame->site;
    gpu.lane->frame = gpu.lane->frame->caller;
}

void forget_frames(struct frame *frame)
{
    for (struct frame *callee; (callee = frame->callees);) {
        frame->callees = callee->sibling;
        forget_frames(callee);
        free(callee);
    }
}
