#include "offload/map/region.h"

#include <inttypes.h>

#include "offload/base/clock.h"
#include "offload/base/records.h"
#include "offload/image/binaries.h"
#include "offload/map/private.h"
#include "offload/map/rules.h"
#include "offload/observe/observe.h"
#include "offload/table/survey.h"

OA_INLINE void launch(struct oa_construct *construct, void *kernel,
                      const struct oa_region_arguments *region)
{
    uintptr_t few[OA_FEW_ITEMS];
    uintptr_t *arguments = region->count <= OA_COUNT(few)
                               ? few
                               : oa_records_require(NULL, region->count * sizeof *few);
    size_t count = 0;
    for (uint32_t i = 0; i < region->count; i++) {
        if (!(region->types[i] & OA_MAP_ARGUMENT))
            continue;
        arguments[count++] = oa_device_base(construct, i);
        if (oa_tells(OA_TELL_ARGUMENTS))
            oa_construct_tell(construct, "passes", &construct->items[i], " as 0x%" PRIxPTR,
                              arguments[count - 1]);
    }
    const struct oa_device *device = &construct->target->device;
    if (oa_tells(OA_TELL_LAUNCHES))
        oa_warn("%s: device %d: launches the region, with %zu argument%s",
                oa_show_location(construct->location).text, device->number, count,
                count == 1 ? "" : "s");
    struct oa_launch call = {kernel, arguments, count, region};
    OA_OBSERVED(&construct->queue, device->operations->launch(&construct->queue, &call), OA_LAUNCH,
                device,
                .shares_memory = atomic_load_explicit(&oa_shares_memory, memory_order_relaxed),
                .launch = &call);
    if (arguments != few)
        oa_free(arguments);
}

/* Both halves are inlined, so that a host device's regions carry no test for holding. */
OA_INLINE void begin(struct oa_construct *construct, struct oa_target *target,
                     const struct oa_location *location, const void *marker,
                     const struct oa_region_arguments *region, bool holds)
{
    void *kernel = oa_target_kernel(target, marker);
    if (OA_UNLIKELY(!kernel))
        OA_FATAL("%s: device %d: cannot run the region: no image has code for it on this device",
                 oa_show_location(location).text, target->device.number);
    struct oa_clauses clauses = {region->count, region->bases, region->begins, region->sizes,
                                 region->types, region->names, region->mappers};
    oa_construct_open(construct, target, location, OA_ENTER, true, &clauses);
    if (construct->sorted_count > 0 || oa_may_have_private_copies(construct))
        (holds ? oa_map_enter_and_hold : oa_map_enter)(construct);
    launch(construct, kernel, region);
}

OA_INLINE void end(struct oa_construct *construct, bool holds)
{
    if (holds) {
        oa_map_exit_held_region(construct);
    } else {
        oa_construct_finish(construct);
        if (construct->use_count > 0)
            oa_map_exit_region(construct);
    }
    if (oa_may_have_private_copies(construct))
        oa_private_copies_free(construct);
    oa_construct_close(construct);
    if (oa_tells(OA_TELL_TABLE))
        oa_table_dump(construct->target->table, construct->target->device.number);
}

/* A GPU's region is quickest with one wait for its copies in, its kernel and its copies out. But it
 * then keeps the mappings that it copies locked while the kernel runs, and regions that share one
 * would take turns. So a region that has company waits after every stage. */
static __attribute__((noinline)) void run_on_gpu(struct oa_target *target,
                                                 const struct oa_location *location,
                                                 const void *marker,
                                                 const struct oa_region_arguments *region)
{
    struct oa_construct construct;
    bool holds =
        atomic_fetch_add_explicit(&target->running_regions, 1, memory_order_relaxed) == 0 &&
        !(region->flags & OA_REGION_NOWAIT);
    begin(&construct, target, location, marker, region, holds);
    end(&construct, holds);
    atomic_fetch_sub_explicit(&target->running_regions, 1, memory_order_relaxed);
}

void oa_region_run(struct oa_target *target, const struct oa_location *location, const void *marker,
                   const struct oa_region_arguments *region)
{
    if (target->device.gpu) {
        run_on_gpu(target, location, marker, region);
        return;
    }
    struct oa_construct construct;
    begin(&construct, target, location, marker, region, false);
    end(&construct, false);
}

/* ---- Regions in flight ---- */

struct oa_flight {
    /* Release and acquire: libomp hands the flight from thread to thread, which ThreadSanitizer
     * cannot see without this. */
    atomic_bool is_aside;
    struct oa_construct construct;
};

struct oa_flight *oa_region_start(struct oa_target *target, const struct oa_location *location,
                                  const void *marker, const struct oa_region_arguments *region)
{
    struct oa_flight *flight = oa_records_require(NULL, sizeof *flight);
    atomic_fetch_add_explicit(&target->running_regions, 1, memory_order_relaxed);
    begin(&flight->construct, target, location, marker, region, false);
    atomic_store_explicit(&flight->is_aside, true, memory_order_release);
    return flight;
}

/* libomp yields the CPU after each task, which on a busy machine costs a whole time slice. So a
 * kernel gets a moment in which to end before its task is put aside again. */
static bool ends_soon(struct oa_queue *queue)
{
    int64_t deadline = oa_now() + 25 * (int64_t)OA_MICROSECOND;
    while (!oa_queue_is_done(queue))
        if (oa_now() > deadline)
            return false;
    return true;
}

bool oa_region_poll(struct oa_flight *flight)
{
    struct oa_construct *construct = &flight->construct;
    atomic_exchange_explicit(&flight->is_aside, false, memory_order_acquire);
    if (!ends_soon(&construct->queue)) {
        atomic_store_explicit(&flight->is_aside, true, memory_order_release);
        return false;
    }
    end(construct, false);
    atomic_fetch_sub_explicit(&construct->target->running_regions, 1, memory_order_relaxed);
    oa_free(flight);
    return true;
}
