/* The command runs where the program did, so it can look at the machine itself. */
#include "../info.h"
#include "allocator/spaces.h"
#include "import.h"
#include "values.h"

enum { DEFAULT, HIGH_BW, LOW_LAT, LARGE_CAP, TIER_COUNT };

struct machine {
    struct oa_topology topology;
    struct oa_tier tiers[TIER_COUNT];
};

static bool is_ordinary(const struct machine *machine, const struct oa_tier *tier)
{
    return oa_nodes_equal(&tier->nodes, &machine->tiers[DEFAULT].nodes);
}

static json_t *node_of(const struct machine *machine, const struct oa_node *node)
{
    const char *kind = kind_of(node);
    for (int index = TIER_COUNT - 1; node->kind[0] == '\0' && !node->ordinary && index > DEFAULT;
         index--)
        if (oa_nodes_has(&machine->tiers[index].nodes, node->number))
            kind = oa_space_name(machine->tiers[index].space);
    return json_pack("{si so sI}", "number", node->number, "kind", text_from(kind), "size_bytes",
                     (json_int_t)node->capacity);
}

static json_t *limit_of(const struct oa_snapshot *snapshot, uint32_t tier)
{
    for (uint32_t i = 1; i < snapshot->allocator_count; i++)
        if (snapshot->allocators[i].tier == tier && snapshot->allocators[i].limit != UINT64_MAX)
            return json_integer((json_int_t)snapshot->allocators[i].limit);
    return json_null();
}

static json_t *space_of(const struct machine *machine, const struct oa_snapshot *snapshot,
                        uint32_t index)
{
    const struct oa_tier_line *line = &snapshot->tiers[index];
    const struct oa_tier *tier = NULL;
    for (size_t i = 0; i < TIER_COUNT && machine->topology.node_count > 0; i++)
        if (strcmp(oa_space_name(machine->tiers[i].space), line->space) == 0)
            tier = &machine->tiers[i];
    json_t *row = json_pack(
        "{ss ss si sb so so}", "name", line->space, "nodes",
        tier ? oa_nodes_show(&tier->nodes).text : "", "size_bytes", 0, "ordinary",
        tier && is_ordinary(machine, tier), "limit_bytes", limit_of(snapshot, index), "history",
        history_of(snapshot->interval / 1000000, line->moments, snapshot->moment_count));
    if (tier)
        set_count(row, "size_bytes", (int64_t)oa_topology_size(&machine->topology, &tier->nodes));
    return row;
}

const struct oa_topology *import_machine(json_t *report, const struct oa_snapshot *snapshot)
{
    static const oa_space spaces[TIER_COUNT] = {OA_SPACE_DEFAULT, OA_SPACE_HIGH_BW,
                                                OA_SPACE_LOW_LAT, OA_SPACE_LARGE_CAP};
    static struct machine machine;
    /* Without a topology the report lacks only the nodes' kinds and sizes. */
    struct oa_complaint unused;
    if (oa_topology_load(&machine.topology, NULL, NULL, &unused) != OA_OK)
        machine.topology.node_count = 0;
    for (size_t i = 0; i < TIER_COUNT && machine.topology.node_count > 0; i++)
        machine.tiers[i] = oa_space_tier(&machine.topology, true, spaces[i], OA_PROVIDER_ANY);
    json_t *nodes = json_array(), *used = json_array();
    for (size_t i = 0; i < machine.topology.node_count; i++)
        json_array_append_new(nodes, node_of(&machine, &machine.topology.nodes[i]));
    for (uint32_t tier = 0; tier < snapshot->tier_count; tier++)
        json_array_append_new(used, space_of(&machine, snapshot, tier));
    json_object_set_new(report, "nodes", nodes);
    json_object_set_new(report, "spaces", used);
    return &machine.topology;
}
