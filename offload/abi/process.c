/* The entry points that concern the whole process: binaries that come and go, and how many devices
 * there are. */
#include <dlfcn.h>

#include "offload/abi/routine.h"
#include "offload/base/libomp.h"

typedef void registry(const struct oa_binary *binary);
typedef int query(void);

OA_PUBLIC void __tgt_register_lib(const struct oa_binary *binary)
{
    registry *theirs = (registry *)oa_foreign_registry(__func__, binary, true);
    if (theirs)
        return theirs(binary);
    oa_binaries_add(binary);
    /* This starts libomp, which takes the loader's lock within its own. Left until later, one
     * thread's start would deadlock with a region in the constructor of another thread's dlopen. */
    (void)oa_libomp_default_device();
    if (oa_target_count() > 0)
        oa_observe_start();
}

OA_PUBLIC void __tgt_unregister_lib(const struct oa_binary *binary)
{
    registry *theirs = (registry *)oa_foreign_registry(__func__, binary, false);
    (theirs ? theirs : oa_binaries_remove)(binary);
}

/* LLVM's runtime must be started by hand in a program that has no image. Here every routine works
 * at any time, and the devices last as long as the process. */
OA_PUBLIC void __tgt_rtl_init(void)
{
    OA_HAND_ON_EARLY(__tgt_rtl_init);
    oa_settings();
}

OA_PUBLIC void __tgt_rtl_deinit(void)
{
    OA_HAND_ON_EARLY(__tgt_rtl_deinit);
}

/* Does now what each device's first directive would. */
OA_PUBLIC void __tgt_init_all_rtls(void)
{
    OA_HAND_ON_EARLY(__tgt_init_all_rtls);
    for (int number = 0; number < oa_target_count(); number++)
        oa_target_prepare(&oa_targets[number]);
}

OA_PUBLIC void __tgt_set_info_flag(uint32_t topics)
{
    OA_HAND_ON(__tgt_set_info_flag, topics);
    oa_set_topics(topics);
}

/* True if there is such a device. */
OA_PUBLIC int __tgt_print_device_info(int64_t number)
{
    OA_HAND_ON(__tgt_print_device_info, number);
    struct oa_target *target;
    if (!oa_routine_target(__func__, (int)number, &target) || !target)
        return false;
    oa_warn("device %d is %s: %s", target->device.number, target->device.uid, target->device.kind);
    return true;
}

/* ---- Counting devices ---- */

/* libomp answers its own three queries with this. LLVM's library lacks it. */
OA_PUBLIC int __tgt_get_num_devices(void)
{
    query *theirs = atomic_load_explicit(&oa_has_foreign_binaries, memory_order_relaxed)
                        ? (query *)oa_foreign_entry("omp_get_num_devices", NULL)
                        : NULL;
    return theirs ? theirs() : oa_target_count();
}

/* A preloaded library also gets the calls that name no version. In a program of gcc's, the answer
 * to those is libgomp's. */
static int count_devices(void)
{
    query *next = oa_target_count() == 0 ? (query *)dlsym(RTLD_NEXT, "omp_get_num_devices") : NULL;
    return next ? next() : oa_target_count();
}

/* On the host, all three have one answer. */
#define DEVICE_QUERY(name)                                                                         \
    OA_PUBLIC int name(void)                                                                       \
    {                                                                                              \
        OA_HAND_ON_EARLY(name);                                                                    \
        return count_devices();                                                                    \
    }

DEVICE_QUERY(omp_get_num_devices)
DEVICE_QUERY(omp_get_initial_device)
DEVICE_QUERY(omp_get_device_num)
