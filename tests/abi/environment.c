/* OMP_ALLOCATOR, as people type it. The runtime reads it too, and may print warnings of its own. */
#include "support/openmp.h"

#define WITH(value) .variable = "OMP_ALLOCATOR=" value

static void expect_default(handle allocator)
{
    CHECK(omp_get_default_allocator() == allocator && grants(omp_null_allocator, 100));
#pragma omp parallel num_threads(2)
    CHECK(omp_get_default_allocator() == allocator);
}

#define NAMES(name, value, allocator)                                                              \
    CASE(name, WITH(value))                                                                        \
    {                                                                                              \
        expect_default(allocator);                                                                 \
    }

NAMES(name_default, "omp_default_mem_alloc", omp_default_mem_alloc)
NAMES(name_large_cap, "omp_large_cap_mem_alloc", omp_large_cap_mem_alloc)
NAMES(name_const, "omp_const_mem_alloc", omp_const_mem_alloc)
NAMES(name_high_bw, "omp_high_bw_mem_alloc", omp_high_bw_mem_alloc)
NAMES(name_low_lat, "omp_low_lat_mem_alloc", omp_low_lat_mem_alloc)
NAMES(name_cgroup, "omp_cgroup_mem_alloc", omp_cgroup_mem_alloc)
NAMES(name_pteam, "omp_pteam_mem_alloc", omp_pteam_mem_alloc)
NAMES(name_thread, "omp_thread_mem_alloc", omp_thread_mem_alloc)
NAMES(name_in_any_case_with_spaces, " \tOMP_High_BW_Mem_Alloc  ", omp_high_bw_mem_alloc)
NAMES(name_in_double_quotes, "\"omp_const_mem_alloc\"", omp_const_mem_alloc)
NAMES(name_in_single_quotes, " 'omp_const_mem_alloc' ", omp_const_mem_alloc)
NAMES(empty_value, "", omp_default_mem_alloc)

#define MAKES_POOL(name, value, size)                                                              \
    CASE(name, WITH(value))                                                                        \
    {                                                                                              \
        CHECK(has_room_for_exactly(omp_null_allocator, size));                                     \
    }
#define POOL_OF(size) "omp_default_mem_space:fallback=null_fb,pool_size=" size

MAKES_POOL(size_in_digits, POOL_OF("12345"), 12345)
MAKES_POOL(size_in_bytes, POOL_OF("500B"), 500)
MAKES_POOL(size_in_k, POOL_OF("3k"), 3 * KIB)
MAKES_POOL(size_in_m, POOL_OF("1M"), MIB)
MAKES_POOL(size_in_mib_after_a_space, POOL_OF("2 MiB"), 2 * MIB)
MAKES_POOL(traits_in_any_case_with_spaces_and_quotes,
           "\" OMP_LOW_LAT_MEM_SPACE : Pool_Size = 4K , FALLBACK = Null_FB \"", 4 * KIB)
MAKES_POOL(every_trait_at_once,
           "omp_large_cap_mem_space:sync_hint=uncontended,alignment=64,access=all,pool_size=777,"
           "fallback=null_fb,pinned=false,partition=environment",
           777)

static void expect_eight_gibibytes(void)
{
    for (int i = 0; i < 16; i++)
        CHECK(omp_alloc(GIB / 2, omp_null_allocator));
    CHECK(!grants(omp_null_allocator, 1));
}

CASE(size_beyond_32_bits, WITH(POOL_OF("8589934592")))
{
    expect_eight_gibibytes();
}

CASE(size_in_gib, WITH(POOL_OF("8GiB")))
{
    expect_eight_gibibytes();
}

CASE(a_space_alone, WITH("omp_high_bw_mem_space"))
{
    CHECK(omp_get_default_allocator() != omp_default_mem_alloc);
    CHECK(grants(omp_null_allocator, 100));
}

static void expect_page_alignment(int self)
{
    (void)self;
    CHECK(aligns_to(omp_null_allocator, 100, 4 * KIB));
}

CASE(every_thread_starts_with_it, WITH("omp_default_mem_space:alignment=4096"))
{
#pragma omp parallel num_threads(2)
    expect_page_alignment(0);
    run_threads(2, expect_page_alignment);
    expect_default(omp_get_default_allocator());
}

/* The runtime may have seeded its own default with the very handle that the program sets. */
CASE(the_program_overrides_it, WITH("omp_low_lat_mem_alloc"))
{
    omp_set_default_allocator(omp_default_mem_alloc);
    expect_default(omp_default_mem_alloc);
}

CASE(a_change_in_a_region_ends_with_it, WITH(POOL_OF("1K")))
{
#pragma omp parallel num_threads(2)
    {
        omp_set_default_allocator(omp_default_mem_alloc);
        CHECK(grants(omp_null_allocator, MIB));
    }
    CHECK(has_room_for_exactly(omp_null_allocator, KIB));
}

CASE(pinned, WITH("omp_default_mem_space:pinned=true"))
{
    CHECK(is_locked(take(100, omp_null_allocator), 100));
}

CASE(pool_per_thread, WITH(POOL_OF("1000,access=thread")))
{
#pragma omp parallel num_threads(3)
    {
        take(900, omp_null_allocator);
        CHECK(has_room_for_exactly(omp_null_allocator, 100));
    }
}

CASE(fallback_allocator, WITH("omp_default_mem_space:alignment=512,pool_size=64,"
                              "fallback=allocator_fb,fb_data=omp_large_cap_mem_alloc"))
{
    CHECK(aligns_to(omp_null_allocator, 1000, 512));
}

#define REFUSES(name, value, wrong_part)                                                           \
    CASE(name, WITH(value))                                                                        \
    {                                                                                              \
        expect_default(omp_default_mem_alloc);                                                     \
        EXPECT_MESSAGE(wrong_part);                                                                \
    }
#define TRAIT(text) "omp_default_mem_space:" text

REFUSES(wrong_name, "omp_fastest_mem_alloc", "omp_fastest_mem_alloc")
REFUSES(wrong_space, "omp_tiny_mem_space:alignment=64", "omp_tiny_mem_space")
REFUSES(wrong_key, TRAIT("alignment=64,colour=red"), "colour")
REFUSES(wrong_word, TRAIT("fallback=sometimes"), "sometimes")
REFUSES(word_of_another_trait, TRAIT("partition=null_fb"), "null_fb")
REFUSES(wrong_alignment, TRAIT("alignment=48"), "48")
REFUSES(wrong_unit, TRAIT("pool_size=12parsecs"), "parsecs")
REFUSES(negative_size, TRAIT("pool_size=-5"), "-5")
REFUSES(too_many_digits, TRAIT("pool_size=99999999999999999999999"), "99999999999999999999999")
REFUSES(unit_that_overflows, TRAIT("pool_size=17179869185G"), "17179869185G")
REFUSES(key_without_value, TRAIT("alignment"), "alignment")
REFUSES(key_given_twice, TRAIT("alignment=64,alignment=128"), "alignment")
REFUSES(fallback_without_allocator, TRAIT("fallback=allocator_fb"), "fb_data")
REFUSES(traits_after_an_allocator, "omp_const_mem_alloc:alignment=64", "omp_const_mem_alloc")
