/* Wrong arguments are refused and named, and the heap stays intact. */
#include <stdlib.h>
#include <sys/mman.h>

#include "support/openmp.h"

/* A heap that took a block back twice would now hand it out twice. */
static void expect_distinct_blocks(handle allocator, size_t size)
{
    void *blocks[300];
    size_t count = size < 64 * KIB ? COUNT(blocks) : 4;
    for (size_t i = 0; i < count; i++)
        blocks[i] = fill(omp_alloc(size, allocator), size, i);
    for (size_t i = 0; i < count; i++) {
        CHECK(is_intact(blocks[i], size, i));
        omp_free(blocks[i], allocator);
    }
}

static void expect_refused_free(const void *pointer)
{
    omp_free(opaque_pointer(pointer), omp_null_allocator);
    EXPECT_MESSAGE("%p", pointer);
}

CASE(calloc_overflow)
{
    CHECK(!omp_calloc(opaque_size(SIZE_MAX / 2 + 2), 2, omp_default_mem_alloc));
    EXPECT_MESSAGE("overflow");
    CHECK(!omp_aligned_calloc(64, opaque_size(4 * GIB + 1), 4 * GIB, omp_default_mem_alloc));
    EXPECT_MESSAGE("overflow");
}

CASE(huge_sizes_do_not_wrap)
{
    const handle allocators[] = {omp_default_mem_alloc, omp_high_bw_mem_alloc,
                                 MAKE(ALIGNMENT(4 * KIB)), make_pool(SIZE_MAX - 1)};
    for (size_t i = 0; i < COUNT(allocators); i++) {
        void *block = take(100, allocators[i]);
        for (size_t below = 0; below < SIZE_MAX / 2; below = 16 * below + 15) {
            size_t size = opaque_size(SIZE_MAX - below);
            CHECK(!grants(allocators[i], size));
            CHECK(!omp_aligned_alloc(2 * MIB, size, allocators[i]));
            CHECK(!omp_realloc(opaque_pointer(block), size, allocators[i], allocators[i]));
        }
        CHECK(is_intact(block, 100, 0));
    }
    /* Such a size may be called wrong, or merely too large. */
    take_messages();
}

CASE(alignment_that_is_no_power_of_two)
{
    CHECK(!omp_aligned_alloc(opaque_size(48), 96, omp_default_mem_alloc));
    EXPECT_MESSAGE("48");
    CHECK(!omp_aligned_alloc(opaque_size(0), 96, omp_default_mem_alloc));
    EXPECT_MESSAGE("alignment");
    CHECK(!omp_aligned_calloc(opaque_size(3), 2, 96, omp_default_mem_alloc));
    EXPECT_MESSAGE("alignment");
}

CASE(destroyed_handle)
{
    handle stale = make_pool(MIB);
    CHECK(grants(stale, 64));
    omp_destroy_allocator(stale);
    CHECK(!grants(stale, 64));
    EXPECT_MESSAGE("allocator");
    handle fresh = make_pool(MIB);
    CHECK(grants(fresh, 64) && !grants(stale, 64));
    EXPECT_MESSAGE("allocator");
    omp_destroy_allocator(stale);
    EXPECT_MESSAGE("allocator");
    CHECK(has_room_for_exactly(fresh, MIB));
}

CASE(invented_handles)
{
    handle real = make_pool(KIB);
    const uintptr_t values[] = {9, 1023, 0x7fffffff, real + 4 * GIB, UINTPTR_MAX, (uintptr_t)&real};
    CHECK(grants(real, 64));
    for (size_t i = 0; i < COUNT(values); i++) {
        CHECK(!grants((handle)values[i], 64));
        EXPECT_MESSAGE("allocator");
        omp_destroy_allocator((handle)values[i]);
        EXPECT_MESSAGE("allocator");
    }
    CHECK(grants(real, 64));
}

CASE(destroying_a_predefined_allocator_does_nothing)
{
    void *block = take(100, omp_default_mem_alloc);
    omp_destroy_allocator(omp_default_mem_alloc);
    EXPECT_MESSAGE("predefined");
    expect_distinct_blocks(omp_default_mem_alloc, 100);
    CHECK(is_intact(block, 100, 0));
}

CASE(freeing_with_the_wrong_handle_credits_the_owner)
{
    handle owner = make_pool(100), other = make_pool(100);
    omp_free(take(100, owner), other);
    CHECK(take_messages() <= 1);
    CHECK(has_room_for_exactly(owner, 100) && has_room_for_exactly(other, 100));
}

CASE(double_free)
{
    EACH_SIZE (size) {
        void *first = take(size, omp_default_mem_alloc), *last = take(size, omp_default_mem_alloc);
        omp_free(opaque_pointer(first), omp_default_mem_alloc);
        omp_free(opaque_pointer(last), omp_default_mem_alloc);
        expect_refused_free(last);
        expect_refused_free(first);
        expect_distinct_blocks(omp_default_mem_alloc, size);
    }
}

CASE(double_free_credits_a_pool_once)
{
    EACH_SIZE (size) {
        handle pool = make_pool(2 * size);
        void *block = take(size, pool);
        take(size, pool);
        omp_free(opaque_pointer(block), pool);
        expect_refused_free(block);
        CHECK(has_room_for_exactly(pool, size));
    }
}

CASE(double_free_on_another_thread)
{
    void *block = take(48, omp_default_mem_alloc);
    omp_free(opaque_pointer(block), omp_default_mem_alloc);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        expect_refused_free(block);
    expect_distinct_blocks(omp_default_mem_alloc, 48);
}

CASE(free_after_destroy)
{
    EACH_SIZE (size) {
        handle pool = make_pool(size);
        void *block = take(size, pool);
        omp_destroy_allocator(pool);
        expect_refused_free(block);
    }
}

CASE(pointers_that_are_not_ours)
{
    static char global[64];
    char local[64] = "";
    char *from_malloc = fill(malloc(64), 64, 0);
    char *unreadable = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const void *pointers[] = {global, local, from_malloc, unreadable, (void *)16, MAP_FAILED};
    CHECK(grants(omp_default_mem_alloc, 64));
    for (size_t i = 0; i < COUNT(pointers); i++) {
        expect_refused_free(pointers[i]);
        CHECK(!omp_realloc(opaque_pointer(pointers[i]), 8, omp_null_allocator, omp_null_allocator));
        EXPECT_MESSAGE("%p", pointers[i]);
    }
    CHECK(is_intact(from_malloc, 64, 0));
    free(from_malloc);
}

CASE(pointers_into_a_block)
{
    EACH_SIZE (size) {
        char *block = take(size + 32, omp_default_mem_alloc);
        expect_refused_free(block + 16);
        expect_refused_free(block + size + 2);
        expect_distinct_blocks(omp_default_mem_alloc, size + 32);
        CHECK(is_intact(block, size + 32, 0));
    }
}

CASE(a_dead_handle_cannot_become_the_default)
{
    handle gone = make_pool(KIB);
    omp_destroy_allocator(gone);
    omp_set_default_allocator(gone);
    EXPECT_MESSAGE("allocator");
    CHECK(omp_get_default_allocator() == omp_default_mem_alloc);
}
