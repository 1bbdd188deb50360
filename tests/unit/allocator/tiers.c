/* What the spaces mean on machines that the VM cannot be. */
#include "allocator/tiers.h"

#include <stdio.h>
#include <string.h>

#include "unit/allocator/machine.h"
#include "unit/unit.h"

/* Each has one CPU for each node of DRAM, and numbers those nodes first, as Linux does. */
#define FOUR_SOCKETS "pack:4 [numa(memory=64GiB)] pu:1"
#define TWO_TIERS "pack:2 [numa(memory=64GiB indexes=0,2,1,3)] [numa(memory=16GiB)] pu:1"
#define THREE_TIERS                                                                                \
    "pack:2 [numa(memory=64GiB indexes=0,2,4,1,3,5)] [numa(memory=16GiB)] [numa(memory=256GiB)] "  \
    "pu:1"

#define DRAM(nodes) {nodes, 100000, 80, NULL, 0}
#define HBM(nodes) {nodes, 400000, 110, NULL, 0}
#define CXL(nodes) {nodes, 30000, 250, NULL, 0}
#define CALLED(nodes, kind) {nodes, 0, 0, kind, 0}

#define MACHINE(...) load_machine((struct machine){.synthetic = __VA_ARGS__})

/* Such as "2-3: 2 3": the space's nodes, and then the nearest of them to each CPU. */
static const char *resolve(const struct oa_topology *machine, oa_space space)
{
    static char text[1024];
    struct oa_nodes nodes = oa_tier_of(machine, space).nodes;
    int length = sprintf(text, "%s:", oa_nodes_show(&nodes).text);
    for (int cpu = 0; cpu < (int)machine->cpu_count; cpu++) {
        struct oa_nodes nearest =
            oa_nearest_nodes(machine, oa_topology_locality(machine, cpu), &nodes);
        length += sprintf(text + length, " %s", oa_nodes_show(&nearest).text);
    }
    return text;
}

#define EXPECT_SPACE(machine, space, text)                                                         \
    assert_string_equal(resolve(machine, OA_SPACE_##space), text)

static void expect_uniform(const struct oa_topology *machine, const char *text)
{
    for (oa_space space = OA_SPACE_DEFAULT; space <= OA_SPACE_LOW_LAT; space++) {
        assert_string_equal(resolve(machine, space), text);
        assert_false(oa_tier_of(machine, space).lacks_attributes);
    }
    assert_non_null(strstr(oa_tier_of(machine, OA_SPACE_HIGH_BW).reason, "uniform"));
}

TEST(four_sockets_without_attributes)
{
    struct oa_topology machine;
    struct oa_complaint complaint;
    assert_int_equal(oa_topology_load(&machine, NULL, FOUR_SOCKETS, &complaint), OA_OK);
    expect_uniform(&machine, "0-3: 0 1 2 3");
    assert_int_equal(oa_topology_locality(&machine, -1), 0);
    assert_int_equal(oa_topology_locality(&machine, 4), 0);
    oa_topology_free(&machine);
}

TEST(a_socket_with_fewer_dimms_keeps_its_threads)
{
    expect_uniform(MACHINE(FOUR_SOCKETS, {DRAM("0-1"), {"2", 50000, 95, NULL, 16}, DRAM("3")}),
                   "0-3: 0 1 2 3");
}

TEST(hbm_alone)
{
    expect_uniform(MACHINE(FOUR_SOCKETS, {HBM("0-3"), CALLED("0-3", "HBM")}), "0-3: 0 1 2 3");
}

/* Node 1 is all that the second socket has. */
TEST(a_socket_with_only_hbm)
{
    const struct rating ways[][4] = {{DRAM("0"), HBM("1-2"), {"3", 0, 0, "GPUMemory", 0}},
                                     {CALLED("1-2", "HBM"), CALLED("3", "GPUMemory")}};
    for (size_t i = 0; i < COUNT(ways); i++) {
        const struct oa_topology *machine =
            MACHINE(TWO_TIERS, {ways[i][0], ways[i][1], ways[i][2]});
        EXPECT_SPACE(machine, HIGH_BW, "1-2: 2 1");
        EXPECT_SPACE(machine, DEFAULT, "0-1: 0 1");
        assert_false(oa_tier_of(machine, OA_SPACE_HIGH_BW).is_ordinary);
        assert_true(oa_tier_of(machine, OA_SPACE_LOW_LAT).is_ordinary);
    }
}

TEST(cxl_memory_is_not_ordinary_on_a_socket_with_only_hbm)
{
    const struct oa_topology *machine =
        MACHINE(TWO_TIERS, {{"0-1", 400000, 110, "HBM", 0}, {"2-3", 30000, 250, NULL, 256}});
    EXPECT_SPACE(machine, DEFAULT, "0-1: 0 1");
    EXPECT_SPACE(machine, LARGE_CAP, "2-3: 2 3");
}

/* As lstopo records AMD's NPS modes, Kunpeng and Knights Landing. */
TEST(nodes_under_caches_and_cores)
{
    expect_uniform(MACHINE("pack:2 l3:2 [numa(memory=32GiB)] pu:1"), "0-3: 0 1 2 3");
    expect_uniform(MACHINE("pack:2 core:2 [numa(memory=32GiB)] pu:1"), "0-3: 0 1 2 3");
    EXPECT_SPACE(
        MACHINE("pack:1 l2:2 [numa(memory=64GiB indexes=0,2,1,3)] [numa(memory=4GiB)] pu:1",
                {CALLED("2-3", "MCDRAM")}),
        HIGH_BW, "2-3: 2 3");
}

TEST(sub_numa_clusters_with_hbm)
{
    const struct oa_topology *machine = MACHINE(
        "pack:2 group:2 [numa(memory=32GiB indexes=0,4,1,5,2,6,3,7)] [numa(memory=16GiB)] pu:1",
        {DRAM("0-3"), HBM("4-6"), {"7", 390000, 115, NULL, 0}});
    EXPECT_SPACE(machine, HIGH_BW, "4-7: 4 5 6 7");
    EXPECT_SPACE(machine, DEFAULT, "0-3: 0 1 2 3");
    EXPECT_SPACE(machine, LOW_LAT, "0-3: 0 1 2 3");
    EXPECT_SPACE(machine, LARGE_CAP, "0-3: 0 1 2 3");
}

TEST(one_hbm_node_for_the_clusters_of_a_socket)
{
    const struct oa_topology *machine =
        MACHINE("pack:2 [numa(memory=16GiB)] group:2 [numa(memory=32GiB indexes=0,1,4,2,3,5)] pu:1",
                {DRAM("0-3"), HBM("4-5")});
    EXPECT_SPACE(machine, HIGH_BW, "4-5: 4 4 5 5");
    EXPECT_SPACE(machine, DEFAULT, "0-3: 0 1 2 3");
}

TEST(three_tiers)
{
    const struct oa_topology *machine = MACHINE(THREE_TIERS, {DRAM("0-1"), HBM("2-3"), CXL("4-5")});
    EXPECT_SPACE(machine, HIGH_BW, "2-3: 2 3");
    EXPECT_SPACE(machine, LARGE_CAP, "4-5: 4 5");
    EXPECT_SPACE(machine, LOW_LAT, "0-1: 0 1");
    EXPECT_SPACE(machine, CONST, "0-1: 0 1");
}

TEST(tiers_without_attributes)
{
    const struct oa_topology *machine = MACHINE(THREE_TIERS);
    EXPECT_SPACE(machine, HIGH_BW, "0-1: 0 1");
    EXPECT_SPACE(machine, LARGE_CAP, "4-5: 4 5");
    assert_true(oa_tier_of(machine, OA_SPACE_HIGH_BW).lacks_attributes);
    assert_false(oa_tier_of(machine, OA_SPACE_LARGE_CAP).lacks_attributes);
}

TEST(hbm_that_is_known_only_by_name_and_numbered_first)
{
    const struct oa_topology *machine = MACHINE(TWO_TIERS, {CALLED("0-1", "MCDRAM")});
    EXPECT_SPACE(machine, HIGH_BW, "0-1: 0 1");
    EXPECT_SPACE(machine, DEFAULT, "2-3: 2 3");
}

TEST(a_rated_tier_does_not_beat_unrated_dram)
{
    EXPECT_SPACE(MACHINE(TWO_TIERS, {CXL("2-3")}), HIGH_BW, "0-1: 0 1");
}

TEST(a_slight_lead_does_not_count)
{
    EXPECT_SPACE(MACHINE(TWO_TIERS, {DRAM("0-1"), {"2-3", 105000, 80, NULL, 0}}), HIGH_BW,
                 "0-1: 0 1");
}

TEST(the_memory_of_a_gpu_is_in_no_space)
{
    expect_uniform(MACHINE(TWO_TIERS, {DRAM("0-1"), HBM("2-3"), CALLED("2-3", "GPUMemory")}),
                   "0-1: 0 1");
}

TEST(sparse_node_numbers)
{
    const struct oa_topology *machine =
        MACHINE("pack:2 [numa(memory=64GiB indexes=0,252,8,1023)] [numa(memory=16GiB)] pu:1",
                {DRAM("0,8"), HBM("252,1023")});
    EXPECT_SPACE(machine, HIGH_BW, "252,1023: 252 1023");
    EXPECT_SPACE(machine, DEFAULT, "0,8: 0 8");
}

TEST(cxl_memory_without_an_initiator)
{
    const struct oa_topology *machine = MACHINE(
        "[numa(memory=512GiB)] pack:2 [numa(memory=64GiB indexes=0,1,2)] pu:1", {DRAM("0-1")});
    EXPECT_SPACE(machine, LARGE_CAP, "2: 2 2");
    EXPECT_SPACE(machine, DEFAULT, "0-1: 0 1");
    EXPECT_SPACE(machine, HIGH_BW, "0-1: 0 1");
    EXPECT_SPACE(machine, LOW_LAT, "0-1: 0 1");
}

TEST(a_disallowed_tier_gives_way_to_the_next_best)
{
    const struct oa_topology *machine =
        MACHINE(THREE_TIERS, {DRAM("0-1"), HBM("2-3"), CXL("4-5")}, .allowed = "0-1,5");
    struct oa_tier tier = oa_tier_of(machine, OA_SPACE_HIGH_BW);
    assert_string_equal(oa_nodes_show(&tier.forbidden).text, "2-3");
    EXPECT_SPACE(machine, HIGH_BW, "0-1: 0 1");
    EXPECT_SPACE(machine, LARGE_CAP, "5: 5 5");
}

TEST(only_hbm_is_allowed)
{
    const struct oa_topology *machine =
        MACHINE(TWO_TIERS, {DRAM("0-1"), HBM("2-3")}, .allowed = "2-3");
    for (oa_space space = OA_SPACE_DEFAULT; space <= OA_SPACE_LOW_LAT; space++)
        assert_string_equal(resolve(machine, space), "2-3: 2 3");
}

TEST(distances_decide_for_a_socket_whose_node_is_disallowed)
{
    static const uint64_t ring[] = {10, 16, 22, 16, 16, 10, 16, 22, 22, 16, 10, 16, 16, 22, 16, 10};
    EXPECT_SPACE(MACHINE(FOUR_SOCKETS, .allowed = "0-1", .distances = ring), DEFAULT,
                 "0-1: 0 1 1 0");
}

TEST(without_distances_the_same_socket_is_nearer)
{
    EXPECT_SPACE(MACHINE("pack:2 group:2 [numa(memory=32GiB)] pu:1", .allowed = "0,3"), DEFAULT,
                 "0,3: 0 0 3 3");
}
