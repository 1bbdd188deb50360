/* oa_owner and oa_usable_size, which take any pointer. */
#include <sys/mman.h>

#include "support/standalone.h"

static bool is_no_block(const void *pointer)
{
    return oa_owner(pointer) == oa_null_allocator && oa_usable_size(pointer) == 0;
}

CASE(predefined_allocators_own_their_blocks)
{
    const oa_allocator in_order[] = {
        oa_default_mem_alloc, oa_large_cap_mem_alloc, oa_const_mem_alloc, oa_high_bw_mem_alloc,
        oa_low_lat_mem_alloc, oa_cgroup_mem_alloc,    oa_pteam_mem_alloc, oa_thread_mem_alloc};
    for (size_t i = 0; i < COUNT(in_order); i++)
        CHECK(in_order[i] == i + 1 && oa_owner(oa_alloc(50, in_order[i])) == in_order[i]);
    void *pinned = oa_alloc(50, oa_pinned_mem_alloc);
    CHECK(oa_owner(pinned) == oa_pinned_mem_alloc && is_locked(pinned, 50));
}

CASE(any_byte_leads_to_its_block_until_it_is_freed)
{
    const oa_allocator allocators[] = {oa_default_mem_alloc, create_pool(GIB)};
    for (size_t i = 0; i < COUNT(allocators); i++) {
        for (size_t size = 1; size < 20 * MIB; size = 3 * size + 1) {
            char *block = oa_alloc(size, allocators[i]);
            size_t usable = oa_usable_size(block);
            CHECK(i == 0 ? usable >= size : usable == size);
            for (size_t at = 0; at < usable; at = 2 * at + 1)
                CHECK(oa_owner(block + at) == allocators[i] &&
                      oa_usable_size(block + at) == usable - at);
            CHECK(oa_usable_size(block + usable - 1) == 1);
            oa_free(block);
            CHECK(is_no_block(block) && is_no_block(block + usable - 1));
        }
    }
}

CASE(other_pointers_have_no_owner)
{
    char local = 0;
    CHECK(is_no_block(&local));
    oa_allocator gone = create_pool(100);
    void *block = touch(oa_alloc(100, gone), 100);
    CHECK(oa_destroy_allocator(gone) == OA_OK);
    CHECK(is_no_block(block) && is_no_block(NULL) && is_no_block(&local));
    CHECK(is_no_block(mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
    for (int bit = 0; bit < 64; bit++)
        CHECK(is_no_block((void *)((uintptr_t)1 << bit)));
}

CASE(the_neighbourhood_of_a_lone_block_is_empty)
{
    uintptr_t block = (uintptr_t)touch(oa_alloc(48, create_pool(48)), 48);
    for (uintptr_t at = block - 4 * MIB; at < block + 4 * MIB; at += 16)
        CHECK(is_no_block((void *)at) == (at < block || at >= block + 48));
}
