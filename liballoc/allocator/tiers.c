#include "allocator/tiers.h"

#include <string.h>

static bool alike(uint64_t a, uint64_t b)
{
    return !oa_clearly_above(a, b) && !oa_clearly_above(b, a);
}

static bool is_rated(const struct oa_node *node)
{
    return node->bandwidth != 0 || node->latency != 0;
}

static bool is_same_memory(const struct oa_node *a, const struct oa_node *b)
{
    if (is_rated(a) || is_rated(b))
        return alike(a->bandwidth, b->bandwidth) && alike(a->latency, b->latency);
    if (a->kind[0] != '\0' || b->kind[0] != '\0')
        return strcmp(a->kind, b->kind) == 0;
    /* Without figures, size tells HBM from CXL memory where both are of no known kind. */
    return !a->ordinary && !b->ordinary && a->capacity / 2 < b->capacity &&
           b->capacity / 2 < a->capacity;
}

static bool same_tier(const struct oa_node *node, const struct oa_node *winner)
{
    return winner->ordinary ? node->ordinary : is_same_memory(node, winner);
}

static bool is_called_hbm(const struct oa_node *node)
{
    return strcmp(node->kind, "HBM") == 0 || strcmp(node->kind, "MCDRAM") == 0;
}

/* Larger is better, and zero is unknown. */
static uint64_t merit(const struct oa_node *node, oa_space space)
{
    switch (space) {
    case OA_SPACE_HIGH_BW:
        return node->bandwidth;
    case OA_SPACE_LOW_LAT:
        return node->latency != 0 ? UINT64_MAX / 2 / node->latency : 0;
    case OA_SPACE_LARGE_CAP:
        return node->capacity;
    default:
        return 0;
    }
}

struct contest {
    const struct oa_node *ordinary, *other; /* the best of each */
    const struct oa_node *hbm;
    bool unrated; /* some node has no figure */
};

static struct contest hold_contest(const struct oa_topology *topology, oa_space space,
                                   const struct oa_nodes *eligible)
{
    struct contest contest = {0};
    for (size_t i = 0; i < topology->node_count; i++) {
        const struct oa_node *node = &topology->nodes[i];
        if (!oa_nodes_has(eligible, node->number))
            continue;
        const struct oa_node **best = node->ordinary ? &contest.ordinary : &contest.other;
        if (!*best || merit(node, space) > merit(*best, space))
            *best = node;
        if (!contest.hbm && !node->ordinary && is_called_hbm(node))
            contest.hbm = node;
        contest.unrated |= merit(node, space) == 0;
    }
    /* One socket's HBM must not keep the other sockets on their DRAM. */
    const struct oa_node *unlike = NULL;
    for (size_t i = 0; contest.other && i < topology->node_count; i++) {
        const struct oa_node *node = &topology->nodes[i];
        if (node->ordinary && oa_nodes_has(eligible, node->number) &&
            !is_same_memory(node, contest.other) &&
            (!unlike || merit(node, space) > merit(unlike, space)))
            unlike = node;
    }
    if (unlike)
        contest.ordinary = unlike;
    return contest;
}

static const char *superlative(oa_space space)
{
    return space == OA_SPACE_HIGH_BW   ? "the highest bandwidth"
           : space == OA_SPACE_LOW_LAT ? "the lowest latency"
                                       : "the largest capacity";
}

static const struct oa_node *winner_of(const struct contest *contest, oa_space space,
                                       struct oa_tier *tier)
{
    const struct oa_node *ordinary = contest->ordinary, *other = contest->other;
    if (space == OA_SPACE_DEFAULT || space == OA_SPACE_CONST) {
        tier->reason = ordinary ? "ordinary memory" : "no ordinary memory is allowed";
        return ordinary ? ordinary : other;
    }
    if (!other) {
        tier->reason = "the memory is uniform, so every space is ordinary memory";
        return ordinary;
    }
    /* Firmware may leave ordinary memory unrated, which does not make the rest any better. */
    uint64_t to_beat = ordinary ? merit(ordinary, space) : 0;
    if ((to_beat != 0 || !ordinary) && oa_clearly_above(merit(other, space), to_beat)) {
        tier->reason = superlative(space);
        return other;
    }
    if (!contest->unrated) {
        tier->reason = superlative(space);
        return ordinary;
    }
    if (space == OA_SPACE_HIGH_BW && contest->hbm) {
        tier->reason = "hwloc has no bandwidth figures, but knows these nodes as HBM";
        return contest->hbm;
    }
    tier->lacks_attributes = true;
    tier->reason = "the firmware gives no figures to compare the nodes by";
    return ordinary ? ordinary : other;
}

static struct oa_tier best_tier(const struct oa_topology *topology, oa_space space,
                                const struct oa_nodes *eligible)
{
    struct oa_tier tier = {.space = space};
    struct contest contest = hold_contest(topology, space, eligible);
    const struct oa_node *winner = winner_of(&contest, space, &tier);
    for (size_t i = 0; winner && i < topology->node_count; i++)
        if (topology->nodes[i].capacity > 0 && same_tier(&topology->nodes[i], winner))
            oa_nodes_add(&tier.members, topology->nodes[i].number);
    tier.is_ordinary = winner && winner->ordinary;
    tier.nodes = tier.members;
    oa_nodes_intersect(&tier.nodes, eligible);
    return tier;
}

struct oa_tier oa_tier_of(const struct oa_topology *topology, oa_space space)
{
    struct oa_nodes all = {0};
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].capacity > 0)
            oa_nodes_add(&all, topology->nodes[i].number);
    struct oa_tier ideal = best_tier(topology, space, &all), tier = ideal;
    oa_nodes_intersect(&tier.nodes, &topology->allowed);
    if (oa_nodes_count(&tier.nodes) > 0)
        return tier;
    tier = best_tier(topology, space, &topology->allowed);
    tier.forbidden = ideal.nodes;
    tier.reason = "the best of the nodes that this process may use";
    return tier;
}
