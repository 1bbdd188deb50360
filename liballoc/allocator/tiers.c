#include "allocator/tiers.h"

#include <string.h>

/* Figures of like devices differ a little, so only a lead of more than a tenth counts. */
static bool clearly_above(uint64_t a, uint64_t b)
{
    return a > b && a - b > b / 10;
}

static bool alike(uint64_t a, uint64_t b)
{
    return !clearly_above(a, b) && !clearly_above(b, a);
}

static bool same_tier(const struct oa_node *a, const struct oa_node *b)
{
    if (a->ordinary || b->ordinary)
        return a->ordinary && b->ordinary;
    if (a->bandwidth != 0 || a->latency != 0 || b->bandwidth != 0 || b->latency != 0)
        return alike(a->bandwidth, b->bandwidth) && alike(a->latency, b->latency);
    /* Without figures, size tells HBM from CXL memory where both are of no known kind. */
    return strcmp(a->kind, b->kind) == 0 &&
           (a->kind[0] != '\0' || (a->capacity / 2 < b->capacity && b->capacity / 2 < a->capacity));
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
    if ((to_beat != 0 || !ordinary) && clearly_above(merit(other, space), to_beat)) {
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
    struct oa_tier tier = {0};
    struct contest contest = hold_contest(topology, space, eligible);
    const struct oa_node *winner = winner_of(&contest, space, &tier);
    for (size_t i = 0; winner && i < topology->node_count; i++)
        if (same_tier(&topology->nodes[i], winner))
            oa_nodes_add(&tier.nodes, topology->nodes[i].number);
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

enum criterion { BY_LOCALITY, BY_DISTANCE, BY_LATENCY, BY_HEIGHT, CRITERION_COUNT };

/* Smaller is nearer, and zero is unknown. */
static uint64_t cost(const struct oa_link *link, enum criterion criterion)
{
    switch (criterion) {
    case BY_LOCALITY:
        return link->local ? 1 : 2;
    case BY_DISTANCE:
        return link->distance;
    case BY_LATENCY:
        return link->latency;
    default:
        return link->height;
    }
}

struct oa_nodes oa_nearest_nodes(const struct oa_topology *topology, unsigned locality,
                                 const struct oa_nodes *nodes)
{
    const struct oa_link *row = &topology->links[locality * topology->node_count];
    struct oa_nodes nearest = *nodes;
    for (enum criterion criterion = 0; criterion < CRITERION_COUNT; criterion++) {
        uint64_t least = UINT64_MAX;
        for (size_t i = 0; i < topology->node_count; i++)
            if (oa_nodes_has(&nearest, topology->nodes[i].number) &&
                cost(&row[i], criterion) < least)
                least = cost(&row[i], criterion);
        struct oa_nodes farther = {0};
        for (size_t i = 0; i < topology->node_count && least != 0; i++)
            if (criterion == BY_LATENCY ? clearly_above(cost(&row[i], criterion), least)
                                        : cost(&row[i], criterion) > least)
                oa_nodes_add(&farther, topology->nodes[i].number);
        oa_nodes_subtract(&nearest, &farther);
    }
    return nearest;
}
