#include "allocator/resources.h"

#include <inttypes.h>

#include "allocator/lifecycle.h"
#include "allocator/predefined.h"
#include "allocator/process.h"
#include "allocator/route.h"
#include "allocator/spaces.h"
#include "machine/openmp.h"

enum { NULL_SPACE = 0, INITIAL_DEVICE = -1 /* omp_initial_device */ };

static bool check(oa_space *space)
{
    oa_start();
    if (oa_space_check(space))
        return true;
    oa_refuse(OA_BAD_SPACE, "%" PRIu64 " is not a memory space", *space);
    return false;
}

static struct oa_nodes nodes_of(oa_space space)
{
    const struct oa_topology *machine = check(&space) ? oa_machine() : NULL;
    if (!machine || oa_space_needs_device(space))
        return (struct oa_nodes){0};
    return oa_plan_for(machine, true, space, oa_forced_provider()).tier.nodes;
}

int oa_space_resource_count(oa_space space)
{
    struct oa_nodes nodes = nodes_of(space);
    return (int)oa_nodes_count(&nodes);
}

oa_space oa_subspace(oa_space space, int count, const int *resources)
{
    if (count == 0 || !check(&space))
        return NULL_SPACE;
    if (count < 0 || !resources) {
        oa_refuse(OA_BAD_ARGUMENT, "cannot make a space of %d resources at %p", count,
                  (const void *)resources);
        return NULL_SPACE;
    }
    struct oa_nodes all = nodes_of(space), chosen = {0};
    for (int i = 0; i < count; i++) {
        int node = oa_nodes_at(&all, (size_t)resources[i]);
        if (node < 0) {
            oa_refuse(OA_BAD_ARGUMENT, "the %s space has no resource %d, only %u from 0 on",
                      oa_space_name(space), resources[i], oa_nodes_count(&all));
            return NULL_SPACE;
        }
        oa_nodes_add(&chosen, node);
    }
    oa_space subspace;
    return oa_space_for_nodes(&chosen, &subspace) == OA_OK ? subspace : NULL_SPACE;
}

/* Also the number of other devices. */
static int host_device(void)
{
    const struct oa_runtime *runtime = oa_runtime_find();
    return runtime && runtime->get_initial_device ? runtime->get_initial_device() : 0;
}

oa_space oa_space_for_devices(int count, const int *devices, oa_space space)
{
    if (!check(&space))
        return NULL_SPACE;
    if (count <= 0 || !devices) {
        oa_refuse(OA_BAD_ARGUMENT, "cannot find a space for %d devices at %p", count,
                  (const void *)devices);
        return NULL_SPACE;
    }
    for (int i = 0, host = host_device(); i < count; i++) {
        if (devices[i] != host && devices[i] != INITIAL_DEVICE) {
            oa_refuse(OA_UNAVAILABLE, "device %d has no memory spaces; the host is device %d",
                      devices[i], host);
            return NULL_SPACE;
        }
    }
    return space == OA_SPACE_DEFAULT ? OA_SPACE_NEW_DEFAULT : space;
}

oa_space oa_space_for_all_devices(oa_space space)
{
    /* Device 0 is the host only if there is no other. */
    return oa_space_for_devices(1, &(int){0}, space);
}

oa_allocator oa_allocator_for_space(oa_space space)
{
    /* One for each space of nodes, and a last for huge pages. Relaxed: the handle table has its own
     * order, and a handle that is not yet seen to be live is simply replaced. */
    static _Atomic uint64_t made[OA_MAX_NODE_SPACES + 1];
    if (space == NULL_SPACE || !check(&space))
        return OA_NULL_HANDLE;
    for (const struct oa_predefined *each = oa_predefined_allocators; each->stem; each++)
        if (each->space == space)
            return each->handle;
    _Atomic uint64_t *slot =
        &made[oa_space_given_nodes(space) ? space - OA_FIRST_NODE_SPACE : OA_MAX_NODE_SPACES];
    uint64_t handle = atomic_load_explicit(slot, memory_order_relaxed);
    if (oa_handle_find(handle))
        return handle;
    struct oa_complaint complaint;
    oa_status status = oa_allocator_create(space, 0, NULL, &handle, &complaint);
    if (status != OA_OK)
        oa_refuse(status, "cannot create an allocator: %s", complaint.text);
    atomic_store_explicit(slot, handle, memory_order_relaxed);
    return handle;
}
