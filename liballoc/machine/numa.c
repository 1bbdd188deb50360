#include "machine/numa.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bits.h"
#include "machine/cgroup.h"
#include "machine/system.h"

/* The kernel reads one bit fewer than it is told. */
#define MASK_BITS (OA_MAX_NODES + 1UL)

static bool cpuset_nodes(struct oa_nodes *nodes)
{
    return syscall(SYS_get_mempolicy, NULL, nodes, MASK_BITS, NULL, MPOL_F_MEMS_ALLOWED) == 0;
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
                           : cpuset_nodes(&allowed) && oa_nodes_count(&allowed) > 1;
        nodes = several ? 2 : 1;
        atomic_store_explicit(&known, nodes, memory_order_relaxed);
    }
    return nodes == 1;
}

void oa_numa_keep_allowed(struct oa_nodes *nodes)
{
    struct oa_nodes allowed = {0}, bound = {0};
    int mode;
    if (!cpuset_nodes(&allowed))
        return;
    oa_nodes_intersect(nodes, &allowed);
    if (syscall(SYS_get_mempolicy, &mode, &bound, MASK_BITS, NULL, 0) != 0 ||
        (mode & ~MPOL_MODE_FLAGS) != MPOL_BIND)
        return;
    if (mode & MPOL_F_RELATIVE_NODES) {
        struct oa_nodes positions = bound;
        bound = (struct oa_nodes){0};
        OA_NODES_EACH (position, &positions)
            oa_nodes_add(&bound, oa_nodes_at(&allowed, position % oa_nodes_count(&allowed)));
    }
    oa_nodes_intersect(nodes, &bound);
}

static size_t field_bytes(const char *text, const char *name)
{
    return oa_number_after(text, name) * OA_KIB;
}

bool oa_numa_node_memory(int node, struct oa_node_memory *memory)
{
    char path[64], text[2048];
    (void)snprintf(path, sizeof path, "/sys/devices/system/node/node%d/meminfo", node);
    if (!oa_read_file(path, text, sizeof text))
        return false;
    *memory = (struct oa_node_memory){field_bytes(text, "MemTotal:"), field_bytes(text, "MemFree:"),
                                      field_bytes(text, " Active(file):") +
                                          field_bytes(text, "Inactive(file):") +
                                          field_bytes(text, "SReclaimable:")};
    return true;
}

static bool nodes_have_room(size_t size, bool bound)
{
    struct oa_nodes allowed = {0};
    if (!cpuset_nodes(&allowed))
        return true;
    if (bound)
        oa_numa_keep_allowed(&allowed);
    size_t room = 0;
    OA_NODES_EACH (node, &allowed) {
        struct oa_node_memory memory;
        if (!oa_numa_node_memory(node, &memory))
            return true;
        size_t reserve = oa_memory_reserve(memory.total);
        room += oa_max(memory.free + memory.reclaimable, reserve) - reserve;
        if (room >= size)
            return true;
    }
    return false;
}

bool oa_numa_machine_has_room(size_t size, bool bound)
{
    /* Asking costs as much as faulting in a hundred pages, so small requests share one answer.
     * Relaxed: it is only a count. */
    static atomic_size_t unasked;
    const size_t step = 2 * OA_MIB;
    if (atomic_fetch_add_explicit(&unasked, size, memory_order_relaxed) + size < step)
        return true;
    if (!nodes_have_room(size, bound) || !oa_cgroup_has_room(oa_max(size, step)))
        return false;
    atomic_store_explicit(&unasked, 0, memory_order_relaxed);
    return true;
}

static long prefer(void *base, size_t size, int node, unsigned flags)
{
    struct oa_nodes one = {0};
    oa_nodes_add(&one, node);
    return syscall(SYS_mbind, base, size, MPOL_PREFERRED, &one, MASK_BITS, flags);
}

oa_status oa_numa_prefer(void *base, size_t size, int node)
{
    if (prefer(base, size, node, 0) == 0)
        return OA_OK;
    return errno == ENOMEM ? OA_OUT_OF_MEMORY : OA_BINDING_REFUSED;
}

bool oa_numa_is_on(void *base, size_t size, int node)
{
    return prefer(base, size, node, MPOL_MF_STRICT) == 0;
}

void oa_numa_interleave(void *base, size_t size, const struct oa_nodes *nodes)
{
    syscall(SYS_mbind, base, size, MPOL_INTERLEAVE, nodes, MASK_BITS, 0);
}

void oa_numa_forget_policy(void *base, size_t size)
{
    syscall(SYS_mbind, base, size, MPOL_DEFAULT, NULL, 0, 0);
}

bool oa_numa_policy_nodes(void *address, struct oa_nodes *nodes)
{
    return syscall(SYS_get_mempolicy, NULL, nodes, MASK_BITS, address, MPOL_F_ADDR) == 0 &&
           oa_nodes_count(nodes) > 0;
}

static long move_pages(const void *base, size_t count, const int *targets, int *results)
{
    const void *pages[OA_NUMA_BATCH];
    for (size_t i = 0; i < count; i++)
        pages[i] = (const char *)base + i * oa_page_size();
    return syscall(SYS_move_pages, 0, count, pages, targets, results, targets ? MPOL_MF_MOVE : 0);
}

oa_status oa_numa_locate(const void *base, size_t count, int *nodes)
{
    return move_pages(base, count, NULL, nodes) == 0 ? OA_OK : OA_BINDING_REFUSED;
}

void oa_numa_move(void *base, size_t count, const int *nodes)
{
    int results[OA_NUMA_BATCH];
    move_pages(base, count, nodes, results);
}
