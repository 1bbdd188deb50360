/* The default allocator belongs to the implicit task. */
#include "support/openmp.h"

static bool default_is(handle allocator)
{
    return omp_get_default_allocator() == allocator;
}

CASE(it_starts_as_default_memory)
{
    CHECK(default_is(omp_default_mem_alloc));
#pragma omp parallel num_threads(2)
    CHECK(default_is(omp_default_mem_alloc));
}

CASE(the_null_handle_stands_for_it_in_every_routine)
{
    const handle null = omp_null_allocator;
    handle pool = make_pool(1000);
    CHECK(grants(null, 2000));
    omp_set_default_allocator(pool);
    CHECK(omp_alloc(100, null) && omp_aligned_alloc(64, 128, null) && omp_calloc(10, 10, null));
    CHECK(omp_aligned_calloc(64, 2, 64, null) && omp_realloc(NULL, 44, null, null));
    CHECK(default_is(pool) && has_room_for_exactly(pool, 500));
}

CASE(a_team_inherits_it_and_changes_stay_with_their_thread)
{
    handle outer = MAKE(ALIGNMENT(KIB));
    omp_set_default_allocator(outer);
    /* The second round finds the same threads, which must have forgotten the first. */
    for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(3)
        {
            size_t size = 100 + omp_get_thread_num();
            CHECK(default_is(outer) && aligns_to(omp_null_allocator, 40, KIB));
            omp_set_default_allocator(make_pool(size));
#pragma omp barrier
            CHECK(has_room_for_exactly(omp_null_allocator, size));
        }
        CHECK(default_is(outer) && aligns_to(omp_null_allocator, 40, KIB));
    }
}

CASE(workers_follow_a_change_between_regions)
{
    for (size_t alignment = 64; alignment <= 64 * KIB; alignment *= 4) {
#pragma omp parallel num_threads(3)
        CHECK(aligns_to(omp_null_allocator, 40, alignment / 4));
        omp_set_default_allocator(MAKE(ALIGNMENT(alignment)));
    }
}

/* Bit N of `shape` says whether the region at depth N has one thread or two. */
static void descend(unsigned shape, int depth, bool changes)
{
    handle outer = omp_get_default_allocator();
    if (depth == 3)
        return;
#pragma omp parallel num_threads(1 + (shape >> depth & 1))
    {
        CHECK(default_is(outer));
        handle own = changes || depth == 0 ? make_pool(100) : outer;
        if (own != outer)
            omp_set_default_allocator(own);
        descend(shape, depth + 1, changes);
        CHECK(default_is(own));
    }
    CHECK(default_is(outer));
}

CASE(nested_regions_of_every_shape_restore_it)
{
    omp_set_max_active_levels(3);
    omp_set_default_allocator(omp_large_cap_mem_alloc);
    for (unsigned shape = 0; shape < 8; shape++) {
        descend(shape, 0, false);
        descend(shape, 0, true);
    }
}

CASE(a_region_with_a_false_if_clause_restores_it)
{
    bool never = opaque_size(0);
    omp_set_default_allocator(omp_large_cap_mem_alloc);
#pragma omp parallel if (never)
    {
        omp_set_default_allocator(omp_low_lat_mem_alloc);
#pragma omp parallel if (never)
        omp_set_default_allocator(omp_const_mem_alloc);
        CHECK(default_is(omp_low_lat_mem_alloc));
    }
    CHECK(default_is(omp_large_cap_mem_alloc));
}

CASE(explicit_tasks_see_it)
{
    omp_set_default_allocator(MAKE(ALIGNMENT(2 * KIB)));
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 20; i++) {
#pragma omp task
        CHECK(aligns_to(omp_null_allocator, 40, 2 * KIB));
    }
}

static void set_own_default(int self)
{
    CHECK(default_is(omp_default_mem_alloc));
    omp_set_default_allocator(make_pool(100 + self));
    wait_for_threads();
    CHECK(has_room_for_exactly(omp_null_allocator, 100 + self));
}

CASE(plain_threads_have_their_own)
{
    omp_set_default_allocator(omp_low_lat_mem_alloc);
    run_threads(3, set_own_default);
    CHECK(default_is(omp_low_lat_mem_alloc));
}
