/* The compiler puts the region in a task of libomp's. If that task ends with its handle set, libomp
 * queues it again, and next time calls __tgt_target_nowait_query in place of its body. Its
 * dependents start once the handle is NULL. */
#include "offload/abi/nowait.h"

#include <dlfcn.h>

#include "offload/abi/foreign.h"
#include "offload/base/libomp.h"
#include "offload/base/records.h"
#include "offload/map/region.h"

static bool is_found_by_libomp;

OA_PUBLIC void __tgt_target_nowait_query(void **handle)
{
    if (oa_owner(*handle) != oa_records || oa_records == 0)
        ((void (*)(void **))oa_foreign_latest(__func__))(handle);
    else if (oa_region_poll(*handle))
        *handle = NULL;
}

/* libomp looks for that function once, when it starts, and aborts if it needs it and had found
 * none. It is sure to have found ours only if this library came with the program: one that is
 * opened later is not in the global scope while its constructors run. */
__attribute__((constructor)) static void look_at_the_global_scope(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    is_found_by_libomp =
        program && dlsym(program, "__tgt_target_nowait_query") == (void *)__tgt_target_nowait_query;
}

/* libomp destroys a task's private objects each time that it puts the task aside. Those are the
 * region's private items, and nothing shows whether they have destructors. */
static bool may_have_destructors(const struct oa_region_arguments *region)
{
    for (uint32_t i = 0; i < region->count; i++)
        if ((region->types[i] & (OA_MAP_PRIVATE | OA_MAP_LITERAL)) == OA_MAP_PRIVATE)
            return true;
    return false;
}

bool oa_nowait_run(struct oa_target *target, const struct oa_location *location, const void *marker,
                   const struct oa_region_arguments *region)
{
    void **handle =
        is_found_by_libomp && !may_have_destructors(region) ? oa_libomp_task_handle() : NULL;
    if (!handle)
        return false;
    /* A libomp that was built without libomptarget runs the body again. */
    if (*handle)
        __tgt_target_nowait_query(handle);
    else
        *handle = oa_region_start(target, location, marker, region);
    return true;
}
