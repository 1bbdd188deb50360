/* The limits in docs/limits.md: the last value that works, and the refusal of the next. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "offload/by_hand/calls.h"
#include "support/standalone.h"

#ifndef SANITIZED
CASE(live_allocators)
{
    oa_allocator last = 0, next;
    size_t count = 0;
    for (; oa_create_allocator(OA_SPACE_DEFAULT, 0, NULL, &next) == OA_OK; count++)
        last = next;
    CHECK(count == 1047552 && oa_last_status() == OA_TOO_MANY && next == oa_null_allocator);
    EXPECT_MESSAGE("at most 1047552");
    CHECK(last < 1U << 31 && oa_owner(oa_alloc(1, last)) == last);
    CHECK(oa_destroy_allocator(last) == OA_OK);
    CHECK(oa_create_allocator(OA_SPACE_DEFAULT, 0, NULL, &next) == OA_OK && next != last);
}
#endif

/* Each has a mapping of its own, so the index of regions grows several times. */
CASE(large_blocks_have_no_limit_of_their_own)
{
    static char *blocks[1500];
    for (size_t i = 0; i < COUNT(blocks); i++)
        CHECK((blocks[i] = oa_alloc(2 * MIB, oa_default_mem_alloc)));
    for (size_t i = 0; i < COUNT(blocks); i++) {
        CHECK(oa_usable_size(blocks[i] + MIB) == MIB);
        oa_free(blocks[i]);
    }
}

static void *follow_chain(void *first)
{
    return oa_alloc(2, *(oa_allocator *)first);
}

/* A frame for each link would overflow this stack. */
CASE(a_chain_of_fallbacks_has_no_limit_of_its_own)
{
    oa_allocator last = create_pool(2), first = last;
    for (int i = 0; i < 10000; i++)
        first = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, 1},
                       {OA_TRAIT_FALLBACK, OA_FALLBACK_ALLOCATOR}, {OA_TRAIT_FB_DATA, first});
    pthread_attr_t small;
    pthread_t thread;
    void *block;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 128 * KIB) == 0);
    CHECK(pthread_create(&thread, &small, follow_chain, &first) == 0);
    CHECK(pthread_join(thread, &block) == 0 && oa_owner(block) == last);
    pthread_attr_destroy(&small);
}

CASE(alignment)
{
    oa_allocator allocator;
    CHECK(is_aligned(touch(oa_aligned_alloc(GIB, 1, oa_default_mem_alloc), 1), GIB));
    CHECK(is_aligned(oa_alloc(1, CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_ALIGNMENT, GIB})), GIB));
    CHECK(refused(oa_aligned_alloc(2 * GIB, 1, oa_default_mem_alloc), OA_BAD_ARGUMENT));
    EXPECT_MESSAGE("up to 1 GiB");
    CHECK(oa_create_allocator(OA_SPACE_DEFAULT, TRAIT_LIST({OA_TRAIT_ALIGNMENT, 2 * GIB}),
                              &allocator) == OA_BAD_TRAIT);
    EXPECT_MESSAGE("1 GiB");
}

CASE(block_size)
{
    size_t most = (size_t)1 << 48;
    CHECK(refused(oa_alloc(most, oa_default_mem_alloc), OA_OUT_OF_MEMORY));
    CHECK(refused(oa_alloc(most + 1, oa_default_mem_alloc), OA_OUT_OF_MEMORY));
    EXPECT_MESSAGE("no address space");
}

static oa_status space_of_mask(unsigned mask, oa_space *space)
{
    int nodes[13], count = 0;
    for (int node = 0; node < (int)COUNT(nodes); node++)
        if (mask >> node & 1)
            nodes[count++] = node;
    return oa_space_of_nodes(count, nodes, space);
}

CASE(spaces_of_given_nodes, .variable = "HWLOC_SYNTHETIC=node:13 pu:1")
{
    /* Or the kernel would say that there are no such nodes. */
    refuse_system_call(SYS_get_mempolicy, ENOSYS);
    oa_space space, last;
    for (unsigned mask = 1; mask <= 4096; mask++)
        CHECK(space_of_mask(mask, &last) == OA_OK);
    CHECK(space_of_mask(4097, &space) == OA_TOO_MANY);
    EXPECT_MESSAGE("at most 4096");
    CHECK(space_of_mask(4096, &space) == OA_OK && space == last);
}

CASE(node_numbers, .variable = "HWLOC_SYNTHETIC=node:2(indexes=1023,1024) pu:1")
{
    refuse_system_call(SYS_get_mempolicy, ENOSYS);
    oa_space space;
    CHECK(oa_space_of_nodes(1, (int[]){1023}, &space) == OA_OK);
    CHECK(oa_space_of_nodes(1, (int[]){1024}, &space) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("1024");
}

CASE(sixteen_host_devices, .variable = "OMPALLOC_HOST_DEVICES=16")
{
    __tgt_register_lib(read_binary());
    CHECK(__tgt_get_num_devices() == 16 && *(long *)omp_get_mapped_ptr(&counter, 15) == 7);
}

CASE(seventeen_host_devices, .variable = "OMPALLOC_HOST_DEVICES=17")
{
    __tgt_register_lib(read_binary());
    EXPECT_MESSAGE("from 0 to 16");
    CHECK(__tgt_get_num_devices() == 4);
}
