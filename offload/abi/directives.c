/* What clang's generated code calls. `nowait` and `depend` need nothing here: the compiler puts the
 * call in a task of libomp's. */
#include <inttypes.h>

#include "offload/base/libomp.h"
#include "offload/image/binaries.h"
#include "offload/map/region.h"
#include "offload/map/rules.h"

OA_PUBLIC void __tgt_register_lib(const struct oa_binary *binary)
{
    oa_binaries_add(binary);
    /* This starts libomp, which takes the loader's lock within its own. Left until later, one
     * thread's start would deadlock with a region in the constructor of another thread's dlopen. */
    (void)oa_libomp_default_device();
}

OA_PUBLIC void __tgt_unregister_lib(const struct oa_binary *binary)
{
    oa_binaries_remove(binary);
}

/* libomp answers omp_get_num_devices and omp_get_initial_device with this. */
OA_PUBLIC int __tgt_get_num_devices(void)
{
    return oa_target_count();
}

OA_PUBLIC void __tgt_set_info_flag(uint32_t topics)
{
    oa_set_topics(topics);
}

/* ---- Choosing the device ---- */

enum { DEFAULT_DEVICE = -1, INITIAL_DEVICE = -1 };

/* NUMBER is no device's. Returns only if the directive may be left to the host. */
static __attribute__((noinline)) void check_host(const struct oa_location *location, int64_t number,
                                                 bool is_default)
{
    int count = oa_target_count();
    bool is_mandatory = oa_settings()->offload == OA_OFFLOAD_MANDATORY;
    if (count == 0 && is_mandatory && (is_default || number != 0))
        OA_FATAL("%s: OMP_TARGET_OFFLOAD is mandatory, but there is no device",
                 oa_show_location(location).text);
    if (number < INITIAL_DEVICE || (count > 0 && number > count))
        OA_FATAL("%s: %sdevice %" PRId64 " does not exist: there are %d, and the host is number %d",
                 oa_show_location(location).text, is_default ? "the default " : "", number, count,
                 count);
}

/* NULL for the host. */
static inline struct oa_target *choose(const struct oa_location *location, int64_t number)
{
    bool is_default = number == DEFAULT_DEVICE;
    if (is_default)
        number = oa_libomp_default_device();
    if (OA_UNLIKELY(number < 0 || number >= oa_target_count())) {
        check_host(location, number, is_default);
        return NULL;
    }
    oa_target_prepare(&oa_targets[number]);
    return &oa_targets[number];
}

/* ---- Regions ---- */

/* Any result but zero makes the caller run the region on the host. */
OA_PUBLIC int __tgt_target_kernel(const struct oa_location *location, int64_t device, int32_t teams,
                                  int32_t threads, const void *marker,
                                  const struct oa_region_arguments *region)
{
    (void)teams, (void)threads;
    struct oa_target *target = choose(location, device);
    if (!target)
        return 1;
    if (OA_UNLIKELY(region->version != OA_REGION_VERSION))
        OA_FATAL("%s: cannot run the region: its arguments are of version %" PRIu32
                 ", and not of version %d, which clang 22 writes",
                 oa_show_location(location).text, region->version, OA_REGION_VERSION);
    oa_region_run(target, location, marker, region);
    return 0;
}

/* ---- Data ---- */

static inline void map(enum oa_phase phase, const struct oa_location *location, int64_t device,
                       const struct oa_clauses *clauses)
{
    struct oa_target *target = choose(location, device);
    if (!target)
        return;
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
    oa_construct_close(&construct);
}

/* A nowait form has four more arguments, which are always zero. */
#define DATA_DIRECTIVE(name, phase)                                                                \
    OA_PUBLIC void __tgt_target_data_##name##_mapper(                                              \
        const struct oa_location *location, int64_t device, uint32_t count, void **bases,          \
        void **begins, const int64_t *sizes, const uint64_t *types, const char **names,            \
        oa_mapper **mappers)                                                                       \
    {                                                                                              \
        map(phase, location, device,                                                               \
            &(struct oa_clauses){count, bases, begins, sizes, types, names, mappers});             \
    }                                                                                              \
    OA_PUBLIC __typeof__(__tgt_target_data_##name##_mapper)                                        \
        __tgt_target_data_##name##_nowait_mapper                                                   \
        __attribute__((alias("__tgt_target_data_" #name "_mapper")))

DATA_DIRECTIVE(begin, OA_ENTER);
DATA_DIRECTIVE(end, OA_EXIT);
DATA_DIRECTIVE(update, OA_UPDATE);

OA_PUBLIC int64_t __tgt_mapper_num_components(void *handle)
{
    return oa_construct_pushed(handle);
}

OA_PUBLIC void __tgt_push_mapper_component(void *handle, void *base, void *begin, int64_t size,
                                           uint64_t type, const char *name)
{
    oa_construct_push(handle, base, begin, size, type, name);
}

/* ---- interop ----
 *
 * A host device has no foreign runtime, and for that case OpenMP has `init` give omp_interop_none.
 * What remains of the directive is its depend clause. */

OA_PUBLIC void __tgt_interop_use(const struct oa_location *location, int32_t thread, void **object,
                                 int32_t device, int32_t count, struct oa_dependence *dependences,
                                 int32_t nowait)
{
    (void)location, (void)thread, (void)object, (void)device, (void)nowait;
    oa_libomp_wait(count, dependences);
}

OA_PUBLIC void __tgt_interop_destroy(const struct oa_location *location, int32_t thread,
                                     void **object, int32_t device, int32_t count,
                                     struct oa_dependence *dependences, int32_t nowait)
{
    __tgt_interop_use(location, thread, object, device, count, dependences, nowait);
    *object = NULL;
}

OA_PUBLIC void __tgt_interop_init(const struct oa_location *location, int32_t thread, void **object,
                                  int32_t type, int32_t device, int32_t count,
                                  struct oa_dependence *dependences, int32_t nowait)
{
    (void)type;
    __tgt_interop_destroy(location, thread, object, device, count, dependences, nowait);
}
