/* Which spaces and traits omp_init_allocator takes. */
#include "support/openmp.h"

/* The headers of GCC and of LLVM 22 give these different numbers. */
CASE(both_numberings_of_the_default_space)
{
    CHECK(has_room_for_exactly(MAKE_IN((omp_memspace_handle_t)0, POOL_SIZE(70), OR_NULL), 70));
    CHECK(has_room_for_exactly(MAKE_IN((omp_memspace_handle_t)99, POOL_SIZE(70), OR_NULL), 70));
}

CASE(both_numberings_of_access_all)
{
    const omp_uintptr_t values[] = {7, 19};
    for (size_t i = 0; i < COUNT(values); i++) {
        handle pool = MAKE({omp_atk_access, values[i]}, POOL_SIZE(200), OR_NULL);
#pragma omp parallel num_threads(2)
        take(60, pool);
        CHECK(has_room_for_exactly(pool, 80));
    }
}

CASE(every_space_with_every_partition)
{
    const omp_memspace_handle_t spaces[] = {omp_default_mem_space, omp_large_cap_mem_space,
                                            omp_const_mem_space, omp_high_bw_mem_space,
                                            omp_low_lat_mem_space};
    for (size_t i = 0; i < COUNT(spaces); i++) {
        for (omp_uintptr_t kind = omp_atv_environment; kind <= omp_atv_interleaved; kind++) {
            handle allocator = MAKE_IN(spaces[i], {omp_atk_partition, kind}, ALIGNMENT(64));
            EACH_SIZE (size)
                CHECK(is_aligned(touch(omp_alloc(size, allocator), size), 64));
            omp_destroy_allocator(allocator);
        }
    }
}

CASE(every_sync_hint)
{
    for (omp_uintptr_t hint = omp_atv_contended; hint <= omp_atv_private; hint++)
        CHECK(has_room_for_exactly(MAKE({omp_atk_sync_hint, hint}, POOL_SIZE(99), OR_NULL), 99));
}

CASE(default_values_select_the_defaults)
{
    const omp_uintptr_t usual = (omp_uintptr_t)omp_atv_default;
    handle allocator = MAKE({omp_atk_sync_hint, usual}, ALIGNMENT(usual), {omp_atk_access, usual},
                            {omp_atk_fallback, usual}, {omp_atk_pinned, usual},
                            {omp_atk_partition, usual}, POOL_SIZE(KIB));
    CHECK(aligns_to(allocator, MIB, 16) && !is_locked(take(64, allocator), 64));
    CHECK(grants(MAKE(POOL_SIZE(usual), OR_NULL), 100 * MIB));
}

CASE(padding_after_a_key_is_not_read)
{
    omp_alloctrait_t trait;
    fill(&trait, sizeof trait, 0);
    trait.key = omp_atk_alignment;
    trait.value = 512;
    CHECK(aligns_to(made(omp_init_allocator(omp_default_mem_space, 1, &trait)), 8, 512));
}

CASE(traits_are_copied)
{
    omp_alloctrait_t traits[] = {POOL_SIZE(100), OR_NULL};
    handle pool = made(omp_init_allocator(omp_default_mem_space, COUNT(traits), traits));
    fill(traits, sizeof traits, 0);
    CHECK(has_room_for_exactly(pool, 100));
}

#define EXPECT_REFUSAL(cause, ...)                                                                 \
    (CHECK(TRY_MAKE(__VA_ARGS__) == omp_null_allocator), EXPECT_MESSAGE(cause))

CASE(wrong_values_are_named)
{
    EXPECT_REFUSAL("alignment", ALIGNMENT(24));
    EXPECT_REFUSAL("alignment", ALIGNMENT(0));
    EXPECT_REFUSAL("alignment", ALIGNMENT((size_t)1 << 62));
    EXPECT_REFUSAL("pool_size", POOL_SIZE(0));
    EXPECT_REFUSAL("sync_hint", {omp_atk_sync_hint, omp_atv_null_fb});
    EXPECT_REFUSAL("access", {omp_atk_access, omp_atv_nearest});
    EXPECT_REFUSAL("fallback", {omp_atk_fallback, 1234});
    EXPECT_REFUSAL("fallback", {omp_atk_fallback, 4 * GIB + omp_atv_null_fb});
    EXPECT_REFUSAL("pinned", {omp_atk_pinned, 2});
    EXPECT_REFUSAL("partition", {omp_atk_partition, omp_atv_thread});
}

CASE(unknown_keys_are_named)
{
    EXPECT_REFUSAL("77", {(omp_alloctrait_key_t)77, 1});
    EXPECT_REFUSAL("0", {(omp_alloctrait_key_t)0, 1});
}

CASE(a_trait_with_two_values_is_refused)
{
    EXPECT_REFUSAL("alignment", ALIGNMENT(64), POOL_SIZE(KIB), ALIGNMENT(128));
}

CASE(allocator_fallback_needs_a_live_allocator)
{
    handle gone = make_pool(KIB);
    omp_destroy_allocator(gone);
    EXPECT_REFUSAL("fb_data", {omp_atk_fallback, omp_atv_allocator_fb});
    EXPECT_REFUSAL("fb_data", OR_ELSE(gone));
    EXPECT_REFUSAL("fb_data", OR_ELSE(0x12345678));
}

CASE(wrong_space_or_trait_list_is_named)
{
    omp_alloctrait_t trait = PINNED;
    CHECK(omp_init_allocator((omp_memspace_handle_t)57, 0, NULL) == omp_null_allocator);
    EXPECT_MESSAGE("space");
    CHECK(omp_init_allocator(omp_default_mem_space, -1, &trait) == omp_null_allocator);
    EXPECT_MESSAGE("trait");
    CHECK(omp_init_allocator(omp_default_mem_space, 1, NULL) == omp_null_allocator);
    EXPECT_MESSAGE("trait");
}
