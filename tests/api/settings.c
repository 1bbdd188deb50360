/* OMPALLOC_RETAIN, and values of OMPALLOC_PROVIDER that cannot be followed. */
#include <sys/mman.h>
#include <unistd.h>

#include "support/standalone.h"

/* Frees 32,000 KiB, and gives what stays resident of it. Much smaller blocks would be cached, and
 * with several nodes much larger ones would not be retained at once. */
static size_t retained_bytes(void)
{
    const size_t size = 400 * KIB;
    void *blocks[80];
    size_t retained = 0;
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = touch(oa_alloc(size, oa_default_mem_alloc), size);
    for (size_t i = 0; i < COUNT(blocks); i++)
        oa_free(blocks[i]);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        unsigned char resident;
        char *page = (char *)blocks[i] - (uintptr_t)blocks[i] % (uintptr_t)getpagesize();
        retained += mincore(page, 1, &resident) == 0 && (resident & 1) ? size : 0;
    }
    return retained;
}

CASE(nothing_is_retained, .variable = "OMPALLOC_RETAIN=0")
{
    CHECK(retained_bytes() == 0);
}

CASE(a_limit_as_typed, .variable = "OMPALLOC_RETAIN= '12 MiB' ")
{
    size_t retained = retained_bytes();
    CHECK(retained >= 4 * MIB && retained <= 13 * MIB);
}

CASE(a_wrong_limit_leaves_the_default, .variable = "OMPALLOC_RETAIN=plenty")
{
    EXPECT_MESSAGE("OMPALLOC_RETAIN: 'plenty'");
    CHECK(retained_bytes() == 32000 * KIB);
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
    CHECK(oa_alloc(1, oa_default_mem_alloc) && oa_alloc(1, oa_high_bw_mem_alloc));
    EXPECT_MESSAGE("libompalloc-jemalloc.so");
    expect_working_allocators();
}
