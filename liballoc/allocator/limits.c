#include "allocator/limits.h"

#include <string.h>
#include <unistd.h>

#include "allocator/space_tier.h"
#include "allocator/spaces.h"
#include "machine/discovery.h"
#include "machine/room.h"
#include "machine/system.h"

static struct cap {
    const char *space;
    struct oa_amount amount;
    atomic_size_t used;
} caps[32];

/* That of the space, or else a vacant one. */
static struct cap *cap_for(oa_space space)
{
    for (size_t i = 0; i < OA_COUNT(caps); i++)
        if (!caps[i].space || strcmp(caps[i].space, oa_space_name(space)) == 0)
            return &caps[i];
    return NULL;
}

bool oa_limit_set(oa_space space, struct oa_amount amount)
{
    struct cap *cap = cap_for(space);
    if (cap)
        *cap = (struct cap){.space = oa_space_name(space), .amount = amount};
    return cap != NULL;
}

size_t oa_space_size(oa_space space)
{
    const struct oa_topology *topology = oa_space_needs_topology(space) ? oa_machine() : NULL;
    if (!topology)
        return (size_t)sysconf(_SC_PHYS_PAGES) * oa_page_size();
    struct oa_tier tier = oa_space_tier(topology, true, space, oa_forced_provider());
    return oa_topology_size(topology, &tier.nodes);
}

size_t oa_share_of_space(oa_space space, int ranks)
{
    const struct oa_topology *topology = oa_space_needs_topology(space) ? oa_machine() : NULL;
    struct oa_tier tier = oa_space_tier(topology, true, space, oa_forced_provider());
    if (!topology || tier.is_ordinary)
        return SIZE_MAX;
    struct oa_nodes near = oa_nodes_of_process(topology, &tier);
    size_t room = oa_min(oa_nodes_room(&near, SIZE_MAX),
                         oa_nodes_room(&tier.nodes, SIZE_MAX) / oa_max((size_t)ranks, 1));
    /* A huge page may stand out from a block, and freed pages are retained for a while. */
    return room - oa_min(room, room / 128 + 4 * OA_MIB * oa_nodes_count(&near));
}

struct oa_limit oa_limit_on(oa_space space)
{
    struct cap *cap = cap_for(space);
    if (!cap || !cap->space)
        return OA_NO_LIMIT;
    size_t whole = cap->amount.is_share ? oa_space_size(space) : 0;
    return (struct oa_limit){oa_min(oa_amount_of(cap->amount, whole), INT64_MAX), &cap->used};
}
