/* Stands in for the program's own hwloc. It has some of hwloc's names, both those that ompalloc
 * calls and those that hwloc calls itself, and none of its behaviour. */
#include <unistd.h>

unsigned hwloc_get_api_version(void)
{
    return 0x10b00;
}

#define FORBIDDEN(name)                                                                            \
    void name(void)                                                                                \
    {                                                                                              \
        _exit(3);                                                                                  \
    }

FORBIDDEN(hwloc_topology_init)
FORBIDDEN(hwloc_topology_load)
FORBIDDEN(hwloc_bitmap_alloc)
FORBIDDEN(hwloc_bitmap_isset)
FORBIDDEN(hwloc_get_type_depth)
