#include "kernel.h"

#include <linux/mempolicy.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support/case.h"

/* A page lies on the first node of the latest binding around it, or else on node 0. */
static struct {
    unsigned long start, size;
    int node;
} bindings[4096];
static atomic_size_t binding_count;

static void note_binding(unsigned long start, unsigned long size, const unsigned long *nodes)
{
    size_t slot = atomic_fetch_add(&binding_count, 1) % COUNT(bindings);
    bindings[slot].start = start;
    bindings[slot].size = size;
    bindings[slot].node = nodes && *nodes ? __builtin_ctzl(*nodes) : 0;
}

static int node_of(unsigned long address)
{
    size_t count = atomic_load(&binding_count);
    for (size_t age = 1; age <= count && age <= COUNT(bindings); age++) {
        size_t slot = (count - age) % COUNT(bindings);
        if (address - bindings[slot].start < bindings[slot].size)
            return bindings[slot].node;
    }
    return 0;
}

static void locate_pages(long count, const unsigned long *pages, int *nodes)
{
    for (long i = 0; i < count; i++)
        nodes[i] = node_of(pages[i]);
}

static void get_policy(int *mode, unsigned long *nodes, unsigned long address, long flags)
{
    if (mode)
        *mode = flags & MPOL_F_NODE ? node_of(address) : MPOL_DEFAULT;
    if (nodes)
        *nodes = flags & MPOL_F_MEMS_ALLOWED ? 0xf : 0;
}

bool answer_system_call(long number, const long *arguments, long *result)
{
    if (number == SYS_get_mempolicy)
        get_policy((int *)arguments[0], (unsigned long *)arguments[1], arguments[3], arguments[4]);
    else if (number == SYS_move_pages)
        locate_pages(arguments[1], (unsigned long *)arguments[2], (int *)arguments[4]);
    else if (number == SYS_mbind)
        note_binding(arguments[0], arguments[1], (unsigned long *)arguments[3]);
    else
        return false;
    *result = 0;
    return true;
}

/* Without it, ompalloc counts the nodes that get_policy gives. */
bool is_hidden_file(const char *path)
{
    return strcmp(path, "/sys/devices/system/node/has_memory") == 0;
}

int ordinary_map_flags(int flags)
{
    return flags & MAP_HUGETLB ? MAP_PRIVATE | MAP_ANONYMOUS : flags;
}
