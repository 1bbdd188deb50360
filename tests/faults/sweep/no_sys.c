/* The kernel has four nodes, and hwloc looks for /sys in a folder that has none. */
#include "support/standalone.h"

CASE(tiers_take_their_fallback, .launcher = "env -u HWLOC_XMLFILE HWLOC_FSROOT=.")
{
    oa_space space;
    CHECK(oa_space_of_nodes(1, (int[]){0}, &space) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("/sys");
    CHECK(oa_owner(touch(oa_alloc(MIB, oa_low_lat_mem_alloc), MIB)) == oa_default_mem_alloc);
    EXPECT_MESSAGE("using default memory");
    CHECK(refused(oa_alloc(1, CREATE(OA_SPACE_HIGH_BW, NO_FALLBACK)), OA_UNAVAILABLE));
}
