/* Placing and locking host pages: what committing means for every host provider.
 *
 * A strict memory policy gets the process killed when its node is full, and a node's count of free
 * pages is only a hint. So pages are faulted in under a mere preference, a few megabytes at a time,
 * and then checked. Strays are moved, which makes the kernel drop page cache on the node; if they
 * cannot be, the node is full. A block is thus resident from the start, and counts against its tier
 * for this process and every other. */
#ifndef OA_PROVIDER_TREATMENT_H
#define OA_PROVIDER_TREATMENT_H

#include "machine/nodes.h"
#include "provider/provider.h"

enum oa_layout {
    OA_LAYOUT_FIRST_TOUCH, /* the kernel decides */
    OA_LAYOUT_FILL,        /* on the nodes in turn as each gets full, then on the spare nodes */
    OA_LAYOUT_BLOCKED,
    OA_LAYOUT_INTERLEAVED
};

struct oa_treatment {
    enum oa_layout layout;
    bool pinned;
    size_t part_size; /* for OA_LAYOUT_INTERLEAVED; zero to suit each range */
    struct oa_nodes nodes, spare_nodes;
};

bool oa_treatments_equal(const struct oa_treatment *a, const struct oa_treatment *b);

/* Fills in what follows from TREATMENT for a provider of ordinary pages. */
void oa_treatment_describe(const struct oa_treatment *treatment, struct oa_provider *provider);

/* Places and locks a range of pages of PAGE_SIZE, keeping their contents. After a failure they are
 * unlocked, but some may be resident or moved. */
oa_status oa_treatment_apply(const struct oa_treatment *treatment, void *base, size_t size,
                             size_t page_size);

/* The commit and decommit operations for private anonymous memory. */
oa_status oa_treatment_commit(const struct oa_treatment *treatment, void *base, size_t size);
void oa_treatment_decommit(const struct oa_treatment *treatment, void *base, size_t size);

/* Faults a range in for writing, keeping its contents. */
oa_status oa_populate(void *base, size_t size);

#endif
