/* The allocating and freeing routines, on one thread. */
#include "support/openmp.h"

CASE(predefined_allocators_grant_every_size)
{
    for (handle allocator = omp_null_allocator; allocator <= omp_thread_mem_alloc; allocator++) {
        EACH_SIZE (size) {
            void *first = fill(omp_alloc(size, allocator), size, 1);
            void *second = fill(omp_alloc(size, allocator), size, 2);
            CHECK(is_intact(first, size, 1) && is_aligned(first, 16));
            omp_free(first, allocator);
            omp_free(second, omp_null_allocator);
        }
    }
}

CASE(zero_bytes_give_null_and_no_fallback)
{
    handle strict = MAKE(OR_ABORT);
    CHECK(!grants(strict, 0));
    CHECK(!omp_aligned_alloc(64, 0, strict));
    CHECK(!omp_calloc(0, 8, strict) && !omp_calloc(8, 0, strict));
    CHECK(!omp_aligned_calloc(64, 0, 8, strict) && !omp_aligned_calloc(64, 8, 0, strict));
    CHECK(!omp_realloc(NULL, 0, strict, strict));
}

CASE(null_block_and_null_handle_are_ignored)
{
    omp_free(NULL, omp_default_mem_alloc);
    omp_free(NULL, omp_null_allocator);
    omp_destroy_allocator(omp_null_allocator);
    CHECK(take_messages() == 0 && grants(omp_null_allocator, 8));
}

CASE(blocks_of_every_small_size_are_aligned_and_apart)
{
    static void *blocks[3000];
    handle allocator = made(omp_init_allocator(omp_default_mem_space, 0, NULL));
    for (size_t size = 1; size < COUNT(blocks); size++)
        blocks[size] = fill(omp_alloc(size, allocator), size, size);
    for (size_t size = 1; size < COUNT(blocks); size++)
        CHECK(is_aligned(blocks[size], 16) && is_intact(blocks[size], size, size));
}

CASE(the_larger_alignment_wins)
{
    for (size_t trait = 1; trait <= 4 * MIB; trait *= 4) {
        handle allocator = MAKE(ALIGNMENT(trait));
        EACH_SIZE (size)
            CHECK(aligns_to(allocator, size, trait));
        for (size_t argument = 1; argument <= 8 * MIB; argument *= 2) {
            size_t larger = argument > trait ? argument : trait;
            CHECK(is_aligned(omp_aligned_alloc(argument, 3 * argument, allocator), larger));
            CHECK(is_aligned(omp_aligned_alloc(argument, 40, allocator), larger));
            CHECK(is_aligned(omp_aligned_calloc(argument, 5, 8, allocator), larger));
        }
        omp_destroy_allocator(allocator);
    }
}

CASE(alignment_of_a_gibibyte)
{
    CHECK(aligns_to(MAKE(ALIGNMENT(GIB)), 100, GIB));
}

CASE(large_blocks_can_be_aligned_for_huge_pages)
{
    CHECK(aligns_to(MAKE(ALIGNMENT(2 * MIB)), 9 * MIB, 2 * MIB));
}

CASE(calloc_clears_what_a_freed_block_left)
{
    handle allocators[] = {omp_default_mem_alloc, omp_high_bw_mem_alloc, make_pool(GIB)};
    for (size_t i = 0; i < COUNT(allocators); i++) {
        EACH_SIZE (size) {
            omp_free(take(size, allocators[i]), allocators[i]);
            void *block = omp_calloc(size, 1, allocators[i]);
            CHECK(is_zeroed(block, size));
            omp_free(fill(block, size, 0), allocators[i]);
            block = omp_aligned_calloc(256, 1, size, allocators[i]);
            CHECK(is_zeroed(block, size) && is_aligned(block, 256));
            omp_free(block, allocators[i]);
        }
    }
}

CASE(realloc_keeps_contents_between_any_two_sizes)
{
    handle allocator = MAKE(ALIGNMENT(128));
    EACH_SIZE (from) {
        EACH_SIZE (to) {
            void *block = fill(omp_realloc(NULL, from, allocator, omp_null_allocator), from, to);
            block = omp_realloc(block, to, allocator, allocator);
            CHECK(is_intact(block, from < to ? from : to, to) && is_aligned(block, 128));
            omp_free(touch(block, to), allocator);
        }
    }
}

CASE(realloc_to_zero_bytes_frees)
{
    handle pool = make_pool(KIB);
    CHECK(!omp_realloc(take(KIB, pool), 0, pool, pool));
    CHECK(has_room_for_exactly(pool, KIB));
}

/* gfortran grows allocatable arrays this way. */
CASE(realloc_with_null_handles_stays_with_the_owner)
{
    handle pool = make_pool(10000);
    void *block = omp_realloc(take(100, pool), 6000, omp_null_allocator, omp_null_allocator);
    CHECK(is_intact(block, 100, 0) && has_room_for_exactly(pool, 4000));
}

CASE(realloc_moves_contents_charge_and_alignment)
{
    EACH_SIZE (size) {
        handle from = make_pool(size), to = MAKE(POOL_SIZE(size + 5), ALIGNMENT(8 * KIB), OR_NULL);
        void *block = omp_realloc(take(size, from), size, to, from);
        CHECK(is_intact(block, size, 0) && is_aligned(block, 8 * KIB));
        CHECK(has_room_for_exactly(from, size) && has_room_for_exactly(to, 5));
        omp_destroy_allocator(from);
        CHECK(is_intact(block, size, 0));
    }
}

CASE(failed_realloc_changes_nothing)
{
    EACH_SIZE (size) {
        handle pool = make_pool(size + 10), other = make_pool(size + 1);
        void *block = take(size, pool);
        CHECK(!omp_realloc(opaque_pointer(block), size + 11, pool, pool));
        CHECK(!omp_realloc(opaque_pointer(block), size + 2, other, pool));
        CHECK(is_intact(block, size, 0));
        CHECK(has_room_for_exactly(pool, 10) && has_room_for_exactly(other, size + 1));
    }
}
