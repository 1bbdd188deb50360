/* What clang's generated code calls. For `nowait` and `depend`, it puts the call in a task of
 * libomp's. */
#include <inttypes.h>

#include "offload/abi/choice.h"
#include "offload/abi/flang_names.h"
#include "offload/abi/foreign.h"
#include "offload/abi/nowait.h"
#include "offload/abi/open_data.h"
#include "offload/map/region.h"
#include "offload/map/rules.h"
#include "offload/observe/observe.h"

/* ---- Regions ---- */

static __attribute__((noinline)) void
run_observed_region(struct oa_target *target, const struct oa_location *location,
                    const void *marker, struct oa_region_arguments region, const void *caller)
{
    struct oa_naming naming = oa_naming_of(
        location, marker,
        &(struct oa_clauses){region.count, .types = region.types, .names = region.names});
    struct oa_directive directive = {OA_REGION, region.flags & OA_REGION_NOWAIT, &target->device,
                                     naming.location, .caller = caller};
    region.names = naming.names;
    oa_observe_directive(&directive);
    oa_region_run(target, naming.location, marker, &region);
    oa_observe_directive_end(&directive);
}

/* Any result but zero makes the caller run the region on the host. */
OA_PUBLIC int __tgt_target_kernel(const struct oa_location *location, int64_t device, int32_t teams,
                                  int32_t threads, const void *marker,
                                  const struct oa_region_arguments *region)
{
    OA_HAND_ON(__tgt_target_kernel, location, device, teams, threads, marker, region);
    struct oa_target *target = oa_choose_target(location, device);
    if (!target)
        return 1;
    if (OA_UNLIKELY(region->version != OA_REGION_VERSION))
        OA_FATAL("%s: cannot run the region: its arguments are of version %" PRIu32
                 ", and not of version %d, which clang 22 writes",
                 oa_show_location(location).text, region->version, OA_REGION_VERSION);
    bool nowait = region->flags & OA_REGION_NOWAIT;
    if (oa_is_observed())
        run_observed_region(target, location, marker, *region, OA_CALLER);
    else if (!nowait || !target->device.gpu || !oa_nowait_run(target, location, marker, region))
        oa_region_run(target, location, marker, region);
    return 0;
}

/* ---- Data ---- */

static inline void map(enum oa_phase phase, struct oa_target *target,
                       const struct oa_location *location, const struct oa_clauses *clauses)
{
    struct oa_construct construct;
    oa_construct_open(&construct, target, location, phase, false, clauses);
    if (phase == OA_ENTER)
        oa_map_enter(&construct);
    else if (phase == OA_EXIT)
        oa_map_exit(&construct);
    else
        oa_map_update(&construct);
    for (uint32_t i = 0; phase == OA_ENTER && i < clauses->count; i++)
        if (clauses->types[i] & OA_MAP_RETURN)
            clauses->bases[i] = (void *)oa_device_base(&construct, i);
    if (OA_UNLIKELY(construct.types & OA_MAP_RETURN))
        oa_observe_escape(&target->device);
    oa_construct_close(&construct);
}

static __attribute__((noinline)) void map_observed(enum oa_phase phase, struct oa_target *target,
                                                   const struct oa_location *location,
                                                   struct oa_clauses clauses, bool nowait,
                                                   const void *caller)
{
    static const enum oa_directive_kind kinds[] = {
        [OA_ENTER] = OA_ENTER_DATA, [OA_EXIT] = OA_EXIT_DATA, [OA_UPDATE] = OA_UPDATE_DATA};
    struct oa_naming naming = oa_naming_of(location, NULL, &clauses);
    struct oa_directive directive = {kinds[phase], nowait, &target->device, naming.location,
                                     .caller = caller};
    clauses.names = naming.names;
    oa_observe_directive(&directive);
    map(phase, target, naming.location, &clauses);
    oa_observe_directive_end(&directive);
}

OA_INLINE void run_data_directive(enum oa_phase phase, const struct oa_location *location,
                                  int64_t device, const struct oa_clauses *clauses, bool nowait,
                                  const void *caller)
{
    bool is_default = device == OA_DEFAULT_DEVICE;
    if (is_default)
        device = oa_libomp_default_device();
    if (is_default && !nowait && phase == OA_ENTER)
        oa_open_data_begin(clauses, (int)device);
    if (is_default && !nowait && phase == OA_EXIT)
        device = oa_open_data_end(clauses, (int)device);
    struct oa_target *target = oa_numbered_target(location, device, is_default);
    if (target && oa_is_observed())
        map_observed(phase, target, location, *clauses, nowait, caller);
    else if (target)
        map(phase, target, location, clauses);
}

#define CLAUSE_PARAMETERS                                                                          \
    uint32_t count, void **bases, void **begins, const int64_t *sizes, const uint64_t *types,      \
        const char **names, oa_mapper **mappers
#define CLAUSES count, bases, begins, sizes, types, names, mappers

/* The last four arguments of a nowait form are always zero. */
#define DATA_DIRECTIVE(name, phase)                                                                \
    OA_PUBLIC void __tgt_target_data_##name##_mapper(const struct oa_location *location,           \
                                                     int64_t device, CLAUSE_PARAMETERS)            \
    {                                                                                              \
        OA_HAND_ON(__tgt_target_data_##name##_mapper, location, device, CLAUSES);                  \
        run_data_directive(phase, location, device, &(struct oa_clauses){CLAUSES}, false,          \
                           OA_CALLER);                                                             \
    }                                                                                              \
    OA_PUBLIC void __tgt_target_data_##name##_nowait_mapper(                                       \
        const struct oa_location *location, int64_t device, CLAUSE_PARAMETERS, int32_t first,      \
        void *second, int32_t third, void *fourth)                                                 \
    {                                                                                              \
        OA_HAND_ON(__tgt_target_data_##name##_nowait_mapper, location, device, CLAUSES, first,     \
                   second, third, fourth);                                                         \
        run_data_directive(phase, location, device, &(struct oa_clauses){CLAUSES}, true,           \
                           OA_CALLER);                                                             \
    }

DATA_DIRECTIVE(begin, OA_ENTER)
DATA_DIRECTIVE(end, OA_EXIT)
DATA_DIRECTIVE(update, OA_UPDATE)

OA_PUBLIC int64_t __tgt_mapper_num_components(void *handle)
{
    OA_HAND_ON(__tgt_mapper_num_components, handle);
    return oa_construct_pushed(handle);
}

OA_PUBLIC void __tgt_push_mapper_component(void *handle, void *base, void *begin, int64_t size,
                                           uint64_t type, const char *name)
{
    OA_HAND_ON(__tgt_push_mapper_component, handle, base, begin, size, type, name);
    oa_construct_push(handle, base, begin, size, type, name);
}
