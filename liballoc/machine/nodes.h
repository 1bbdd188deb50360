/* A set of NUMA nodes, by the kernel's numbers and in the kernel's layout. */
#ifndef OA_MACHINE_NODES_H
#define OA_MACHINE_NODES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/text.h"

/* The most that Linux can be built for. */
enum { OA_MAX_NODES = 1024, OA_NODE_WORDS = OA_MAX_NODES / 64 };

/* For a system call, which reads one bit fewer than it is told. */
#define OA_NODE_MASK_BITS (OA_MAX_NODES + 1UL)

struct oa_nodes {
    unsigned long words[OA_NODE_WORDS];
};

static inline void oa_nodes_add(struct oa_nodes *set, int node)
{
    set->words[node / 64] |= 1UL << node % 64;
}

static inline struct oa_nodes oa_nodes_of_one(int node)
{
    struct oa_nodes set = {0};
    oa_nodes_add(&set, node);
    return set;
}

static inline bool oa_nodes_has(const struct oa_nodes *set, int node)
{
    return node >= 0 && node < OA_MAX_NODES && (set->words[node / 64] >> node % 64 & 1) != 0;
}

/* The lowest node above AFTER, or -1. */
int oa_nodes_next(const struct oa_nodes *set, int after);

#define OA_NODES_EACH(node, set)                                                                   \
    for (int(node) = oa_nodes_next(set, -1); (node) >= 0; (node) = oa_nodes_next(set, node))

unsigned oa_nodes_count(const struct oa_nodes *set);

/* The node with POSITION lower ones, or -1. */
int oa_nodes_at(const struct oa_nodes *set, size_t position);

bool oa_nodes_equal(const struct oa_nodes *a, const struct oa_nodes *b);
bool oa_nodes_meet(const struct oa_nodes *a, const struct oa_nodes *b);
void oa_nodes_unite(struct oa_nodes *set, const struct oa_nodes *other);
void oa_nodes_intersect(struct oa_nodes *set, const struct oa_nodes *other);
void oa_nodes_subtract(struct oa_nodes *set, const struct oa_nodes *other);

/* Reads a list such as "0-1, 4". After a failure the set is empty. */
bool oa_nodes_from_text(struct oa_text text, struct oa_nodes *set);

/* Such as "0-1,4", or "none". Cut short if need be. */
struct oa_nodes_text {
    char text[96];
};
struct oa_nodes_text oa_nodes_show(const struct oa_nodes *set);

#endif
