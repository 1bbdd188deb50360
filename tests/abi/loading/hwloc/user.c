/* Stands in for an MPI library that was built with other.c. */
#include <stdbool.h>

unsigned hwloc_get_api_version(void);

bool has_its_own_hwloc(void)
{
    return hwloc_get_api_version() == 0x10b00;
}
