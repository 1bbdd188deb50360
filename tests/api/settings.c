/* OMPALLOC_RETAIN, and values of OMPALLOC_PROVIDER that cannot be followed. */
#include <sys/mman.h>

#include "support/standalone.h"

/* Frees 32 MiB, and gives what stays resident of it. With several nodes, larger blocks than these
 * would never be retained. */
static size_t retained_of_32_mib(void)
{
    const size_t size = 256 * KIB;
    void *blocks[128];
    size_t retained = 0;
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = touch(oa_alloc(size, oa_default_mem_alloc), size);
    for (size_t i = 0; i < COUNT(blocks); i++)
        oa_free(blocks[i]);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        unsigned char resident;
        retained += mincore(blocks[i], 1, &resident) == 0 && (resident & 1) ? size : 0;
    }
    return retained;
}

CASE(nothing_is_retained, .variable = "OMPALLOC_RETAIN=0")
{
    CHECK(retained_of_32_mib() == 0);
}

CASE(a_limit_as_typed, .variable = "OMPALLOC_RETAIN= '12 MiB' ")
{
    size_t retained = retained_of_32_mib();
    CHECK(retained >= 4 * MIB && retained <= 13 * MIB);
}

CASE(a_wrong_limit_leaves_the_default, .variable = "OMPALLOC_RETAIN=plenty")
{
    EXPECT_MESSAGE("OMPALLOC_RETAIN: 'plenty'");
    CHECK(retained_of_32_mib() == 32 * MIB);
}

static void expect_working_allocators(void)
{
    CHECK(oa_owner(touch(oa_alloc(100, oa_default_mem_alloc), 100)) == oa_default_mem_alloc);
    CHECK(is_locked(oa_alloc(MIB, oa_pinned_mem_alloc), MIB));
}

CASE(a_provider_as_typed, .variable = "OMPALLOC_PROVIDER= \"HwLoc\"\r")
{
    expect_working_allocators();
}

CASE(a_wrong_provider_is_ignored, .variable = "OMPALLOC_PROVIDER=tcmalloc")
{
    EXPECT_MESSAGE("'tcmalloc' is not hwloc, memkind or jemalloc");
    expect_working_allocators();
}

CASE(jemalloc_needs_its_library, .variable = "OMPALLOC_PROVIDER=jemalloc")
{
    EXPECT_MESSAGE("libompalloc-jemalloc.so");
    expect_working_allocators();
}
