#include "machine/numa.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cancellation.h"
#include "machine/inherited.h"
#include "machine/system.h"

/* Older headers lack these. */
enum { MODE_PREFERRED_MANY = 5, MODE_WEIGHTED_INTERLEAVE = 6, MODE_BITS = 0xff };

/* ---- Which nodes ---- */

static bool get_policy(int *mode, struct oa_nodes *nodes, const void *address, unsigned long flags)
{
    return syscall(SYS_get_mempolicy, mode, nodes, OA_NODE_MASK_BITS, address, flags) == 0;
}

bool oa_numa_cpuset(struct oa_nodes *nodes)
{
    *nodes = (struct oa_nodes){0};
    return get_policy(NULL, nodes, NULL, MPOL_F_MEMS_ALLOWED);
}

bool oa_numa_is_single_node(void)
{
    /* Relaxed: threads that race store the same answer. */
    static atomic_int known;
    int nodes = atomic_load_explicit(&known, memory_order_relaxed);
    if (nodes == 0) {
        char list[32];
        struct oa_nodes allowed = {0};
        bool several = oa_read_file("/sys/devices/system/node/has_memory", list, sizeof list)
                           ? strpbrk(list, ",-") != NULL
                           : oa_numa_cpuset(&allowed) && oa_nodes_count(&allowed) > 1;
        nodes = several ? 2 : 1;
        atomic_store_explicit(&known, nodes, memory_order_relaxed);
    }
    return nodes == 1;
}

bool oa_numa_started_interleaved(void)
{
    int mode = oa_inherited()->policy_mode & MODE_BITS;
    return mode == MPOL_INTERLEAVE || mode == MODE_WEIGHTED_INTERLEAVE;
}

static void keep_allowed(struct oa_nodes *nodes, int mode, const struct oa_nodes *policy_nodes)
{
    struct oa_nodes allowed, bound = *policy_nodes;
    if (!oa_numa_cpuset(&allowed))
        return;
    oa_nodes_intersect(nodes, &allowed);
    if ((mode & MODE_BITS) != MPOL_BIND)
        return;
    if (mode & MPOL_F_RELATIVE_NODES) {
        bound = (struct oa_nodes){0};
        OA_NODES_EACH (position, policy_nodes)
            oa_nodes_add(&bound, oa_nodes_at(&allowed, position % oa_nodes_count(&allowed)));
    }
    /* The kernel drops a binding that a later cpuset leaves no node of. */
    if (oa_nodes_meet(&bound, &allowed))
        oa_nodes_intersect(nodes, &bound);
}

void oa_numa_keep_allowed(struct oa_nodes *nodes)
{
    keep_allowed(nodes, oa_inherited()->policy_mode, &oa_inherited()->policy_nodes);
}

void oa_numa_keep_allowed_to_thread(struct oa_nodes *nodes)
{
    struct oa_nodes bound = {0};
    int mode = MPOL_DEFAULT;
    get_policy(&mode, &bound, NULL, 0);
    keep_allowed(nodes, mode, &bound);
}

/* ---- Rules ---- */

static bool set_policy(void *base, size_t size, int mode, const struct oa_nodes *nodes,
                       unsigned flags)
{
    return syscall(SYS_mbind, base, size, mode, nodes, OA_NODE_MASK_BITS, flags) == 0;
}

static bool bind_to_one(void *base, size_t size, int mode, int node, unsigned flags)
{
    struct oa_nodes one = oa_nodes_of_one(node);
    return set_policy(base, size, mode, &one, flags);
}

/* For one node, MPOL_PREFERRED is the better mode: it passes over a full node, where
 * MPOL_PREFERRED_MANY also wakes kswapd to empty it. */
static bool apply(void *base, size_t size, struct oa_numa_rule rule, unsigned flags)
{
    if (rule.nodes && oa_nodes_count(rule.nodes) > 1) {
        if (set_policy(base, size, rule.interleaves ? MPOL_INTERLEAVE : MODE_PREFERRED_MANY,
                       rule.nodes, flags))
            return true;
        if (errno != EINVAL || rule.interleaves)
            return false;
    }
    return bind_to_one(base, size, MPOL_PREFERRED, rule.node, flags);
}

oa_status oa_numa_set_rule(void *base, size_t size, struct oa_numa_rule rule)
{
    if (apply(base, size, rule, 0))
        return OA_OK;
    return errno == ENOMEM ? OA_OUT_OF_MEMORY : OA_BINDING_REFUSED;
}

bool oa_numa_check_rule(void *base, size_t size, struct oa_numa_rule rule)
{
    return apply(base, size, rule, MPOL_MF_STRICT);
}

void oa_numa_forget_policy(void *base, size_t size)
{
    set_policy(base, size, MPOL_DEFAULT, NULL, 0);
}

bool oa_numa_policy_nodes(void *address, struct oa_nodes *nodes)
{
    return get_policy(NULL, nodes, address, MPOL_F_ADDR) && oa_nodes_count(nodes) > 0;
}

/* ---- Moving ---- */

/* Containers that allow mbind often forbid move_pages. Unlike a fault, a move under MPOL_BIND fails
 * when the node is full, and does not call the OOM killer. */
void oa_numa_move_range(void *base, size_t size, int node, bool reclaims)
{
    bind_to_one(base, size, reclaims ? MPOL_BIND : MPOL_PREFERRED, node, MPOL_MF_MOVE);
    if (reclaims)
        bind_to_one(base, size, MPOL_PREFERRED, node, 0);
}

/* The flag makes the page a mapping of its own for a moment. Advice against huge pages would do
 * that too, but for good. */
void oa_numa_touch_small_page(void *page, int node)
{
    bind_to_one(page, oa_page_size(), MPOL_PREFERRED | MPOL_F_STATIC_NODES, node, 0);
    *(volatile char *)page = 0;
    bind_to_one(page, oa_page_size(), MPOL_PREFERRED, node, 0);
}

static bool move_pages(const char *base, size_t count, size_t stride, const int *targets,
                       int *results)
{
    const void *pages[OA_NUMA_BATCH];
    for (size_t i = 0; i < count; i++)
        pages[i] = base + i * stride;
    return syscall(SYS_move_pages, 0, count, pages, targets, results, targets ? MPOL_MF_MOVE : 0) ==
           0;
}

void oa_numa_move(void *base, size_t count, const int *nodes)
{
    int results[OA_NUMA_BATCH];
    move_pages(base, count, oa_page_size(), nodes, results);
}

/* ---- Locating ---- */

bool oa_numa_locate_each(int process, const void **pages, size_t count, int *nodes)
{
    return syscall(SYS_move_pages, process, count, pages, NULL, nodes, 0) == 0;
}

/* This reads the page, as far as the kernel is concerned, so it must be resident. */
static bool ask_node(const void *page, int *node)
{
    return get_policy(node, NULL, page, MPOL_F_NODE | MPOL_F_ADDR);
}

/* NUMA balancing takes away the access to pages, to learn who uses them, and some kernels then
 * report them as absent. Reading such a page gives the access back, but would also move it to the
 * reader's node, unless the reader has a policy of its own. */
static void find_hidden_pages(const char *base, size_t count, int *nodes)
{
    unsigned char resident[OA_NUMA_BATCH];
    size_t page = oa_page_size(), first = 0;
    if (mincore((void *)base, count * page, resident) != 0)
        return;
    while (first < count && (nodes[first] >= 0 || !(resident[first] & 1)))
        first++;
    struct oa_nodes own_nodes = {0};
    int own_mode, unused;
    if (first == count || !get_policy(&own_mode, &own_nodes, NULL, 0))
        return;
    syscall(SYS_set_mempolicy, MPOL_PREFERRED, NULL, 0L);
    /* The shared page of zeros is resident too, and only move_pages tells it apart. The scan may
     * hide a page again between the two calls. */
    for (size_t i = first; i < count; i++)
        for (int tries = 0; tries < 2 && nodes[i] < 0 && (resident[i] & 1); tries++)
            if (ask_node(base + i * page, &unused))
                move_pages(base + i * page, 1, 0, NULL, &nodes[i]);
    syscall(SYS_set_mempolicy, own_mode, &own_nodes, OA_NODE_MASK_BITS);
}

/* The page map shows which pages are this process's alone. That leaves out the shared page of
 * zeros, and also what a forked child still shares. */
static bool locate_without_move_pages(const char *base, size_t count, size_t stride, int *nodes)
{
    const uint64_t own = UINT64_C(1) << 63 | UINT64_C(1) << 56;
    int cancellation = oa_cancellation_pause();
    int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    bool answers = file >= 0;
    for (size_t i = 0; i < count && answers; i++) {
        const char *page = base + i * stride;
        uint64_t entry;
        off_t offset = (off_t)((uintptr_t)page / oa_page_size() * sizeof entry);
        nodes[i] = -ENOENT;
        answers = pread(file, &entry, sizeof entry, offset) == sizeof entry &&
                  ((entry & own) != own || ask_node(page, &nodes[i]));
    }
    if (file >= 0)
        close(file);
    oa_cancellation_resume(cancellation);
    return answers;
}

static bool locate(const char *base, size_t count, size_t stride, int *nodes)
{
    return move_pages(base, count, stride, NULL, nodes) ||
           locate_without_move_pages(base, count, stride, nodes);
}

oa_status oa_numa_locate(const void *base, size_t count, int *nodes)
{
    if (!locate(base, count, oa_page_size(), nodes))
        return OA_BINDING_REFUSED;
    size_t found = 0;
    while (found < count && nodes[found] >= 0)
        found++;
    if (found < count && !oa_numa_is_single_node())
        find_hidden_pages(base, count, nodes);
    return OA_OK;
}

struct oa_census oa_numa_census(const void *base, size_t size, const struct oa_nodes *nodes,
                                size_t samples)
{
    /* An odd stride does not keep step with an interleaving over two, four or eight nodes. */
    size_t page = oa_page_size(), pages = size / page;
    size_t stride = (pages + samples - 1) / samples | 1;
    struct oa_census census = {0};
    int found[OA_NUMA_BATCH];
    for (size_t done = 0; done < pages;) {
        size_t count = oa_min((pages - done + stride - 1) / stride, OA_NUMA_BATCH);
        if (!locate((const char *)base + done * page, count, stride * page, found))
            break;
        for (size_t i = 0; i < count; i++, done += stride)
            if (found[i] >= 0)
                *(oa_nodes_has(nodes, found[i]) ? &census.inside : &census.outside) +=
                    oa_min(stride, pages - done) * page;
    }
    return census;
}
