#include "kernel.h"

#include <linux/mempolicy.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static void get_policy(int *mode, unsigned long *nodes, long flags)
{
    if (mode)
        *mode = MPOL_DEFAULT;
    *nodes = flags & MPOL_F_MEMS_ALLOWED ? 0xf : 0;
}

bool answer_system_call(long number, const long *arguments, long *result)
{
    if (number == SYS_get_mempolicy)
        get_policy((int *)arguments[0], (unsigned long *)arguments[1], arguments[4]);
    else if (number == SYS_move_pages)
        memset((int *)arguments[4], 0, (size_t)arguments[1] * sizeof(int));
    else if (number != SYS_mbind)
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
