/* Memory from the pool of vm.nr_hugepages. Each case sets the pool up afresh. */
#include <stdio.h>
#include <stdlib.h>

#include "placement/nodes.h"
#include "support/standalone.h"

static void reserve(int node, const char *pages)
{
    char path[100];
    write_file("/proc/sys/vm/nr_hugepages", "0");
    snprintf(path, sizeof path,
             "/sys/devices/system/node/node%d/hugepages/hugepages-2048kB/nr_hugepages", node);
    write_file(path, pages);
}

static size_t free_huge_pages(void)
{
    char count[32];
    FILE *file = fopen("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages", "r");
    CHECK(file && fgets(count, sizeof count, file) && fclose(file) == 0);
    return strtoul(count, NULL, 10);
}

CASE(an_empty_pool_goes_to_the_fallback)
{
    reserve(0, "0");
    CHECK(refused(oa_alloc(100, CREATE(OA_SPACE_HUGE_PAGES, NO_FALLBACK)), OA_SPACE_FULL));
    EXPECT_MESSAGE("huge_pages");
    void *block = touch(oa_alloc(3 * MIB, CREATE(OA_SPACE_HUGE_PAGES, {OA_TRAIT_PINNED, 0})), MIB);
    CHECK(oa_owner(block) == oa_default_mem_alloc);
}

CASE(a_pool_serves_although_little_else_is_free, .launcher = "numactl --membind=2")
{
    reserve(2, "40");
    oa_allocator huge = CREATE(OA_SPACE_HUGE_PAGES, {OA_TRAIT_PINNED, 1}, NO_FALLBACK);
    CHECK(oa_owner(oa_alloc(64 * MIB, huge)) == huge && oa_destroy_allocator(huge) == OA_OK);
    reserve(2, "0");
}

CASE(blocks_come_from_the_pool_until_it_is_used_up)
{
    oa_allocator huge = CREATE(OA_SPACE_HUGE_PAGES, NO_FALLBACK);
    reserve(0, "16");
    for (int i = 0; i < 1000; i++)
        touch(oa_alloc(100, huge), 100);
    CHECK(free_huge_pages() >= 14 && free_huge_pages() < 16);
    void *block = touch(oa_alloc(7 * MIB, huge), 7 * MIB);
    CHECK(free_huge_pages() <= 11 && refused(oa_alloc(26 * MIB, huge), OA_SPACE_FULL));
    EXPECT_MESSAGE("full");
    oa_free(block);
    CHECK(is_zeroed(oa_calloc(7, MIB, huge), 7 * MIB));
    reserve(0, "0");
}

/* The kernel may move a page of the pool to the node that asks for it. */
CASE(a_nearest_block_is_never_put_on_the_other_socket)
{
    oa_allocator near =
        CREATE(OA_SPACE_HUGE_PAGES, {OA_TRAIT_PARTITION, OA_PARTITION_NEAREST}, NO_FALLBACK);
    reserve(1, "8");
    move_to_socket(1);
    EXPECT_ON(DRAM(1), oa_alloc(2 * MIB, near), 2 * MIB);
    move_to_socket(0);
    EXPECT_ON(DRAM(0), oa_alloc(2 * MIB, near), 2 * MIB);
    reserve(0, "0");
}

/* memkind keeps what it has mapped, so this is not asked of it. */
CASE(freed_pages_return_to_the_pool, .variable = "OMPALLOC_PROVIDER=hwloc")
{
    oa_allocator huge = CREATE(OA_SPACE_HUGE_PAGES, NO_FALLBACK);
    reserve(0, "4");
    oa_free(touch(oa_alloc(8 * MIB, huge), 8 * MIB));
    CHECK(free_huge_pages() == 4 && oa_alloc(100, huge));
    CHECK(oa_destroy_allocator(huge) == OA_OK && free_huge_pages() == 4);
    reserve(0, "0");
}
