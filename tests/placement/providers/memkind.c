/* memkind's variables overrule the firmware. */
#include "placement/placed.h"

CASE(hbw_nodes_are_as_named, .variable = "MEMKIND_HBW_NODES=4")
{
    EXPECT_SERVES_FROM(CXL, strict_hbm());
}

CASE(the_nearest_named_node_serves_until_it_is_full, .variable = "MEMKIND_DAX_KMEM_NODES=2-3")
{
    handle large = MAKE_IN(omp_large_cap_mem_space, OR_NULL);
    ON_EACH_SOCKET (socket)
        EXPECT_SERVES_FROM(HBM(socket), large);
    CHECK(!grants(large, 140 * MIB));
    EXPECT_MESSAGE("full");
}

CASE(a_list_as_typed, .variable = "MEMKIND_HBW_NODES= '1, 4' ")
{
    move_to_socket(1);
    EXPECT_SERVES_FROM(DRAM(1), strict_hbm());
}

CASE(a_list_in_the_syntax_of_libnuma, .variable = "MEMKIND_HBW_NODES=!0-3")
{
    EXPECT_SERVES_FROM(CXL, strict_hbm());
}

CASE(a_wrong_list_is_ignored, .variable = "MEMKIND_HBW_NODES=9")
{
    move_to_socket(0);
    EXPECT_SERVES_FROM(HBM(0), strict_hbm());
    EXPECT_MESSAGE("MEMKIND_HBW_NODES: '9'");
}
