#include "allocator/resources.h"

#include <inttypes.h>

#include "allocator/devices.h"
#include "allocator/lifecycle.h"
#include "allocator/predefined.h"
#include "allocator/process.h"
#include "allocator/space_tier.h"
#include "allocator/spaces.h"
#include "machine/discovery.h"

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
    return oa_space_tier(machine, true, space, oa_forced_provider()).nodes;
}

int oa_space_resource_count(oa_space space)
{
    if (oa_gpu_space_name(space))
        return 1;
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
    /* A GPU's space is one resource. */
    bool is_gpu = oa_gpu_space_name(space) != NULL;
    struct oa_nodes all = nodes_of(space), chosen = {0};
    if (is_gpu)
        oa_nodes_add(&all, 0);
    for (int i = 0; i < count; i++) {
        int node = oa_nodes_at(&all, (size_t)resources[i]);
        if (node < 0) {
            oa_refuse(OA_BAD_ARGUMENT, "the %s space has no resource %d, only %u from 0 on",
                      oa_space_name(space), resources[i], oa_nodes_count(&all));
            return NULL_SPACE;
        }
        oa_nodes_add(&chosen, node);
    }
    oa_space subspace = space;
    return is_gpu || oa_space_for_nodes(&chosen, &subspace) == OA_OK ? subspace : NULL_SPACE;
}

/* Some devices, as far as their memory goes. */
struct company {
    const struct oa_gpu *gpu; /* the first */
    bool has_others;
};

static bool join(struct company *company, int device, int host)
{
    if (device < INITIAL_DEVICE || device > host) {
        oa_refuse(OA_UNAVAILABLE, "device %d has no memory spaces; the host is device %d", device,
                  host);
        return false;
    }
    const struct oa_gpu *gpu = device == host || device < 0 ? NULL : oa_device_gpu(device);
    if (gpu && company->gpu && gpu->driver != company->gpu->driver) {
        oa_refuse(OA_UNAVAILABLE, "no memory space serves both NVIDIA's and AMD's GPUs");
        return false;
    }
    if (!company->gpu)
        company->gpu = gpu;
    company->has_others |= !gpu || gpu != company->gpu;
    return true;
}

static oa_space space_of(const struct company *company, oa_space space)
{
    if (!company->gpu)
        return space == OA_SPACE_DEFAULT ? OA_SPACE_NEW_DEFAULT : space;
    enum oa_gpu_memory memory = company->has_others ? OA_GPU_MANAGED : OA_GPU_DEVICE, named;
    if (oa_space_follows_device(space, &named) && named != OA_GPU_DEVICE)
        memory = named;
    if (company->gpu->has[memory])
        return oa_space_of_gpu(company->gpu, memory);
    oa_refuse(OA_UNAVAILABLE, "the devices need %s memory, and there is none",
              company->gpu->space_names[memory]);
    return NULL_SPACE;
}

oa_space oa_space_for_devices(int count, const int *devices, bool with_host, oa_space space)
{
    if (!check(&space))
        return NULL_SPACE;
    if (count <= 0 || !devices) {
        oa_refuse(OA_BAD_ARGUMENT, "cannot find a space for %d devices at %p", count,
                  (const void *)devices);
        return NULL_SPACE;
    }
    struct company company = {.has_others = with_host};
    for (int i = 0, host = oa_device_count(); i < count; i++)
        if (!join(&company, devices[i], host))
            return NULL_SPACE;
    return space_of(&company, space);
}

oa_space oa_space_for_all_devices(oa_space space)
{
    struct company company = {.has_others = true};
    if (!check(&space))
        return NULL_SPACE;
    for (int device = 0, host = oa_device_count(); device < host; device++)
        if (!join(&company, device, host))
            return NULL_SPACE;
    return space_of(&company, space);
}

oa_allocator oa_allocator_for_space(oa_space space)
{
    /* One for each space from huge pages on. Relaxed: the handle table has its own
     * order, and a handle that is not yet seen to be live is simply replaced. */
    static _Atomic uint64_t made[OA_FIRST_NODE_SPACE + OA_MAX_NODE_SPACES - OA_SPACE_HUGE_PAGES];
    if (space == NULL_SPACE || !check(&space))
        return OA_NULL_HANDLE;
    for (const struct oa_predefined *each = oa_predefined_allocators; each->stem; each++)
        if (each->space == space)
            return each->handle;
    _Atomic uint64_t *slot = &made[space - OA_SPACE_HUGE_PAGES];
    uint64_t handle = atomic_load_explicit(slot, memory_order_relaxed);
    if (oa_handle_find(handle))
        return handle;
    struct oa_complaint complaint;
    oa_status status = oa_allocator_create(space, 0, NULL, NULL, &handle, &complaint);
    if (status != OA_OK)
        oa_refuse(status, "cannot create an allocator: %s", complaint.text);
    atomic_store_explicit(slot, handle, memory_order_relaxed);
    return handle;
}
