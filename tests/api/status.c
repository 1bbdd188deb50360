/* Every failure says why. */
#include <string.h>

#include "support/standalone.h"

CASE(every_status_has_its_own_text)
{
    for (oa_status status = OA_OK; status <= OA_TOO_MANY; status++) {
        CHECK(*oa_status_text(status));
        for (oa_status other = OA_OK; other < status; other++)
            CHECK(strcmp(oa_status_text(status), oa_status_text(other)) != 0);
    }
    CHECK(*oa_status_text((oa_status)opaque_size(-1)) && *oa_status_text(opaque_size(1000)));
}

CASE(requests_that_cannot_be_met)
{
    CHECK(refused(oa_alloc(101, create_pool(100)), OA_POOL_FULL) && take_messages() == 0);
    CHECK(refused(oa_alloc((size_t)1 << 56, oa_default_mem_alloc), OA_OUT_OF_MEMORY));
    EXPECT_MESSAGE("%zu", (size_t)1 << 56);
    limit_locked_memory(MIB);
    CHECK(refused(oa_alloc(2 * MIB, oa_pinned_mem_alloc), OA_LOCK_LIMIT));
    EXPECT_MESSAGE("ulimit -l");
    CHECK(refused(oa_alloc(0, oa_default_mem_alloc), OA_OK));
}

CASE(mistakes_with_blocks_are_named)
{
    int local = 0;
    CHECK(refused(oa_aligned_alloc(24, 48, oa_default_mem_alloc), OA_BAD_ARGUMENT));
    EXPECT_MESSAGE("alignment");
    CHECK(refused(oa_alloc(8, 999), OA_BAD_ALLOCATOR));
    EXPECT_MESSAGE("allocator");
    oa_free(&local);
    CHECK(oa_last_status() == OA_BAD_POINTER);
    EXPECT_MESSAGE("%p", (void *)&local);
    CHECK(refused(oa_calloc(SIZE_MAX, 2, oa_default_mem_alloc), OA_OUT_OF_MEMORY));
    EXPECT_MESSAGE("overflow");
    CHECK(refused(oa_realloc(&local, 8, oa_null_allocator), OA_BAD_POINTER));
    EXPECT_MESSAGE("%p", (void *)&local);
}

CASE(mistakes_with_allocators_are_named)
{
    const struct oa_trait odd = {OA_TRAIT_ALIGNMENT, 3}, wide = {OA_TRAIT_ALIGNMENT, 2 * GIB};
    oa_allocator allocator = create_pool(1), gone = allocator;
    CHECK(oa_destroy_allocator(gone) == OA_OK);
    CHECK(oa_create_allocator(OA_SPACE_DEFAULT, 1, &odd, &allocator) == OA_BAD_TRAIT);
    CHECK(allocator == oa_null_allocator && oa_last_status() == OA_BAD_TRAIT);
    EXPECT_MESSAGE("alignment");
    CHECK(oa_create_allocator(OA_SPACE_DEFAULT, 1, &wide, &allocator) == OA_BAD_TRAIT);
    EXPECT_MESSAGE("alignment");
    CHECK(oa_create_allocator(57, 0, NULL, &allocator) == OA_BAD_SPACE);
    EXPECT_MESSAGE("space");
    CHECK(oa_create_allocator(OA_SPACE_DEFAULT, 0, NULL, NULL) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("result");
    CHECK(oa_destroy_allocator(gone) == OA_BAD_ALLOCATOR);
    EXPECT_MESSAGE("allocator");
    CHECK(oa_set_default_allocator(gone) == OA_BAD_ALLOCATOR);
    EXPECT_MESSAGE("allocator");
}

CASE(success_leaves_the_status_alone)
{
    oa_allocator falls_back = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, 1});
    CHECK(refused(oa_alloc(8, 999), OA_BAD_ALLOCATOR) && take_messages() == 1);
    oa_free(touch(oa_alloc(8, falls_back), 8));
    CHECK(oa_destroy_allocator(falls_back) == OA_OK && oa_last_status() == OA_BAD_ALLOCATOR);
}

static void fail_on_thread_zero(int self)
{
    CHECK(self != 0 || refused(oa_alloc(2, create_pool(1)), OA_POOL_FULL));
    wait_for_threads();
    CHECK(oa_last_status() == (self == 0 ? OA_POOL_FULL : OA_OK));
}

CASE(each_thread_has_its_own_status)
{
    run_threads(2, fail_on_thread_zero);
}

CASE(the_table_of_allocators_has_an_end)
{
    oa_allocator allocator, last = oa_null_allocator;
    size_t count = 0;
    for (; count < 2000000 && oa_create_allocator(0, 0, NULL, &allocator) == OA_OK; count++)
        last = allocator;
    CHECK(count >= 1000000 && oa_last_status() == OA_TOO_MANY && last <= INT32_MAX);
    CHECK(take_messages() <= 1 && oa_owner(oa_alloc(8, last)) == last);
    CHECK(oa_destroy_allocator(last) == OA_OK && create(0, 0, NULL) != last);
}
