#include "allocator/spaces.h"

#include <stdatomic.h>

#include "heap/metadata.h"
#include "machine/discovery.h"

_Static_assert(OA_FIRST_GPU_SPACE + OA_GPU_SPACES <= OA_FIRST_NODE_SPACE, "spaces do not overlap");

static oa_mutex lock = OA_MUTEX(OA_RANK_SPACES);

/* Entries never change. The count is stored with release and loaded with acquire, so that those
 * below it can be read without the lock. */
static struct oa_nodes *node_spaces[OA_MAX_NODE_SPACES];
static atomic_uint node_space_count;

static const char *predefined_name(oa_space space)
{
    switch (space) {
    case OA_SPACE_DEFAULT:
        return "default";
    case OA_SPACE_LARGE_CAP:
        return "large_cap";
    case OA_SPACE_CONST:
        return "const";
    case OA_SPACE_HIGH_BW:
        return "high_bw";
    case OA_SPACE_LOW_LAT:
        return "low_lat";
    case OA_SPACE_HUGE_PAGES:
        return "huge_pages";
    case OA_SPACE_TARGET_HOST:
        return "target_host";
    case OA_SPACE_TARGET_SHARED:
        return "target_shared";
    case OA_SPACE_TARGET_DEVICE:
        return "target_device";
    case OA_SPACE_GNU_MANAGED:
        return "managed";
    default:
        return oa_gpu_space_name(space);
    }
}

const char *oa_space_name(oa_space space)
{
    return predefined_name(space) ? predefined_name(space) : "given nodes";
}

bool oa_space_needs_device(oa_space space)
{
    return space == OA_SPACE_GNU_MANAGED || oa_gpu_space_name(space);
}

bool oa_space_follows_device(oa_space space, enum oa_gpu_memory *memory)
{
    if (space != OA_SPACE_GNU_MANAGED && oa_space_behind(space) == space)
        return false;
    *memory = space == OA_SPACE_TARGET_HOST     ? OA_GPU_PINNED
              : space == OA_SPACE_TARGET_DEVICE ? OA_GPU_DEVICE
                                                : OA_GPU_MANAGED;
    return true;
}

oa_space oa_space_behind(oa_space space)
{
    bool is_for_offload = space >= OA_SPACE_TARGET_HOST && space <= OA_SPACE_TARGET_DEVICE;
    return is_for_offload ? OA_SPACE_DEFAULT : space;
}

const struct oa_nodes *oa_space_given_nodes(oa_space space)
{
    oa_space index = space - OA_FIRST_NODE_SPACE;
    return index < atomic_load_explicit(&node_space_count, memory_order_acquire)
               ? node_spaces[index]
               : NULL;
}

bool oa_space_check(oa_space *space)
{
    if (*space == OA_SPACE_NEW_DEFAULT || *space == OA_SPACE_CGROUP)
        *space = OA_SPACE_DEFAULT;
    return predefined_name(*space) || oa_space_given_nodes(*space);
}

static oa_status intern(const struct oa_nodes *nodes, oa_space *space)
{
    unsigned count = atomic_load_explicit(&node_space_count, memory_order_acquire), index = 0;
    while (index < count && !oa_nodes_equal(node_spaces[index], nodes))
        index++;
    if (index == OA_MAX_NODE_SPACES)
        return oa_refuse(OA_TOO_MANY, "at most %d different sets of nodes can be spaces",
                         OA_MAX_NODE_SPACES);
    if (index == count) {
        node_spaces[index] = oa_metadata_alloc(0, sizeof *nodes);
        if (!node_spaces[index])
            return oa_fail(OA_OUT_OF_MEMORY);
        *node_spaces[index] = *nodes;
        atomic_store_explicit(&node_space_count, count + 1, memory_order_release);
    }
    *space = OA_FIRST_NODE_SPACE + index;
    return OA_OK;
}

oa_status oa_space_for_nodes(const struct oa_nodes *nodes, oa_space *space)
{
    const struct oa_topology *machine = oa_machine();
    if (!machine)
        return oa_fail(OA_UNAVAILABLE);
    struct oa_nodes outside = *nodes;
    oa_nodes_subtract(&outside, &machine->allowed);
    if (oa_nodes_count(&outside) > 0)
        return oa_refuse(OA_UNAVAILABLE, "node %s: this process can get memory only on node %s",
                         oa_nodes_show(&outside).text, oa_nodes_show(&machine->allowed).text);
    oa_lock(&lock);
    oa_status status = intern(nodes, space);
    oa_unlock(&lock);
    return status;
}

void oa_spaces_each_lock(oa_lock_action *action)
{
    action(&lock);
}
