#include "provider/treatment.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/bits.h"
#include "machine/neighbourhood.h"
#include "machine/numa.h"
#include "machine/system.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define STEP (2 * OA_MIB)

/* With several nodes, default blocks from this size on are placed anew by first touch. */
#define FIRST_TOUCH_FROM (512 * OA_KIB)

/* An interleaved range goes round its nodes at least this often, which keeps the shares even. */
enum { LEAST_ROUNDS = 32 };

bool oa_treatments_equal(const struct oa_treatment *a, const struct oa_treatment *b)
{
    return a->layout == b->layout && a->pinned == b->pinned && a->part_size == b->part_size &&
           oa_nodes_equal(&a->nodes, &b->nodes) && oa_nodes_equal(&a->spare_nodes, &b->spare_nodes);
}

static bool is_spread(const struct oa_treatment *treatment)
{
    return treatment->layout == OA_LAYOUT_BLOCKED || treatment->layout == OA_LAYOUT_INTERLEAVED;
}

void oa_treatment_describe(const struct oa_treatment *treatment, struct oa_provider *provider)
{
    bool first_touch = treatment->layout == OA_LAYOUT_FIRST_TOUCH;
    provider->page_size = oa_page_size();
    provider->region_size = OA_PLOT_SIZE;
    provider->zeroes = provider->movable = true;
    provider->scarce = provider->resident = treatment->pinned || !first_touch;
    provider->spread = is_spread(treatment);
    provider->fresh_from = provider->retain_limit = SIZE_MAX;
    if (is_spread(treatment))
        provider->fresh_from = 0;
    else if (first_touch && !oa_numa_is_single_node())
        provider->fresh_from = FIRST_TOUCH_FROM;
    /* Other code in the process, such as an MPI library, draws on the same lock limit. */
    struct rlimit limit;
    if (treatment->pinned && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        provider->retain_limit = limit.rlim_cur / 8;
}

oa_status oa_populate(void *base, size_t size)
{
    if (madvise(base, size, MADV_POPULATE_WRITE) == 0)
        return OA_OK;
    if (errno != EINVAL)
        return OA_SPACE_FULL;
    /* Linux before 5.14. Atomic, in any order, only so that a live block loses no write. */
    for (size_t offset = 0; offset < size; offset += oa_page_size())
        __atomic_fetch_or((volatile char *)base + offset, 0, __ATOMIC_RELAXED);
    return OA_OK;
}

/* Huge pages come from a pool, which is no part of the free memory or of a cgroup's limit. */
static bool has_room(size_t size, size_t page_size, bool bound)
{
    return page_size > oa_page_size() || oa_numa_machine_has_room(size, bound);
}

/* The range already prefers NODE. */
static bool settle_on(char *base, size_t size, int node, size_t page_size)
{
    if (!has_room(size, page_size, false) || oa_populate(base, size) != OA_OK)
        return false;
    if (oa_numa_is_on(base, size, node))
        return true;
    int targets[OA_NUMA_BATCH];
    for (size_t i = 0; i < OA_NUMA_BATCH; i++)
        targets[i] = node;
    size_t pages = size / oa_page_size();
    for (size_t done = 0; done < pages; done += OA_NUMA_BATCH)
        oa_numa_move(base + done * oa_page_size(), oa_min(pages - done, OA_NUMA_BATCH), targets);
    return oa_numa_is_on(base, size, node);
}

/* Places from *AT up to END on NODE, and advances *AT as far as it got. The policy is set from
 * POLICY_START on. */
static oa_status place_on(char *policy_start, char **at, char *end, int node, size_t page_size)
{
    oa_status status = oa_numa_prefer(policy_start, (size_t)(end - policy_start), node);
    size_t step = oa_max(STEP, page_size);
    while (status == OA_OK && *at < end) {
        size_t size = oa_min(step - (uintptr_t)*at % step, (size_t)(end - *at));
        if (!settle_on(*at, size, node, page_size))
            return OA_SPACE_FULL;
        *at += size;
    }
    return status;
}

static oa_status fill(const struct oa_treatment *treatment, char *base, size_t size,
                      size_t page_size)
{
    const struct oa_nodes *sets[] = {&treatment->nodes, &treatment->spare_nodes};
    char *at = base;
    for (size_t i = 0; i < OA_COUNT(sets); i++) {
        OA_NODES_EACH (node, sets[i]) {
            oa_status status = place_on(at, &at, base + size, node, page_size);
            if (status != OA_SPACE_FULL)
                return status;
        }
    }
    return OA_SPACE_FULL;
}

static oa_status place_blocked(const struct oa_nodes *nodes, char *base, size_t size,
                               size_t page_size)
{
    size_t count = oa_nodes_count(nodes), pages = size / page_size;
    /* With fewer pages than nodes, the address decides, so that small slabs spread too. */
    size_t first = pages < count ? (uintptr_t)base / page_size : 0;
    size_t parts = oa_min(count, pages);
    oa_status status = OA_OK;
    char *at = base;
    for (size_t part = 0; part < parts && status == OA_OK; part++)
        status = place_on(at, &at, base + pages * (part + 1) / parts * page_size,
                          oa_nodes_at(nodes, (first + part) % count), page_size);
    return status;
}

static oa_status place_interleaved(const struct oa_treatment *treatment, char *base, size_t size,
                                   size_t page_size)
{
    size_t count = oa_nodes_count(&treatment->nodes), huge = oa_huge_page_size();
    size_t part = treatment->part_size;
    if (part == 0)
        part = oa_min((size_t)1 << oa_log2(size / count / LEAST_ROUNDS | 1), huge);
    part = oa_round_up(oa_min(part, size), page_size);
    /* The kernel would later gather small parts into a huge page on one node. */
    if (size >= huge)
        oa_advise_huge_pages(base, size, part % huge == 0);
    size_t turn = size / part < count ? (uintptr_t)base / part : 0;
    oa_status status = OA_OK;
    /* Each part's policy also covers all parts before it, so the kernel keeps one mapping for them
     * and not one each, of which it allows only so many. */
    for (char *at = base; at < base + size && status == OA_OK; turn++)
        status = place_on(base, &at, at + oa_min(part, (size_t)(base + size - at)),
                          oa_nodes_at(&treatment->nodes, turn % count), page_size);
    if (status == OA_OK)
        oa_numa_interleave(base, size, &treatment->nodes);
    return status;
}

/* Spares the work of filling the nodes for a request that they could never hold. */
static bool could_fit(const struct oa_treatment *treatment, size_t size)
{
    size_t total = 0;
    for (int node = 0; node < OA_MAX_NODES && total < size; node++) {
        struct oa_node_memory memory;
        if (oa_nodes_has(&treatment->nodes, node) || oa_nodes_has(&treatment->spare_nodes, node))
            total += oa_numa_node_memory(node, &memory) ? memory.total : size;
    }
    return total >= size;
}

static oa_status place(const struct oa_treatment *treatment, char *base, size_t size,
                       size_t page_size)
{
    if (size > STEP && !could_fit(treatment, size))
        return OA_SPACE_FULL;
    if (treatment->layout == OA_LAYOUT_FILL)
        return fill(treatment, base, size, page_size);
    /* A policy left from earlier use could let a huge page reach across the end of a part. */
    oa_numa_forget_policy(base, size);
    return treatment->layout == OA_LAYOUT_BLOCKED
               ? place_blocked(&treatment->nodes, base, size, page_size)
               : place_interleaved(treatment, base, size, page_size);
}

static oa_status lock_pages(void *base, size_t size)
{
    if (mlock(base, size) == 0)
        return OA_OK;
    oa_status status = errno == EAGAIN ? OA_OUT_OF_MEMORY : OA_LOCK_LIMIT;
    munlock(base, size);
    return status;
}

oa_status oa_treatment_apply(const struct oa_treatment *treatment, void *base, size_t size,
                             size_t page_size)
{
    oa_status status = OA_OK;
    if (treatment->layout != OA_LAYOUT_FIRST_TOUCH)
        status = place(treatment, base, size, page_size);
    else if (treatment->pinned && !has_room(size, page_size, true))
        status = OA_OUT_OF_MEMORY;
    return status == OA_OK && treatment->pinned ? lock_pages(base, size) : status;
}

oa_status oa_treatment_commit(const struct oa_treatment *treatment, void *base, size_t size)
{
    oa_status status = oa_treatment_apply(treatment, base, size, oa_page_size());
    if (status != OA_OK)
        oa_discard_pages(base, size);
    return status;
}

void oa_treatment_decommit(const struct oa_treatment *treatment, void *base, size_t size)
{
    if (treatment->pinned)
        munlock(base, size);
    oa_discard_pages(base, size);
}
