#include "allocator/handles.h"

#include "allocator/traits.h"
#include "unit/unit.h"

enum { INDEX_MASK = (1 << OA_HANDLE_INDEX_BITS) - 1, LEAST_WAIT = 256, GENERATIONS = 2047 };

static oa_status try_create(uint64_t *handle)
{
    struct oa_descriptor descriptor = oa_default_descriptor(OA_SPACE_DEFAULT);
    return oa_handle_create(&descriptor, NULL, handle);
}

static uint64_t create(void)
{
    uint64_t handle;
    CHECK(try_create(&handle) == OA_OK);
    CHECK(handle > INDEX_MASK && handle <= INT32_MAX);
    CHECK((handle & INDEX_MASK) >= OA_FIRST_USER_INDEX);
    return handle;
}

static void destroy(uint64_t handle)
{
    struct oa_allocator *entry = oa_handle_revoke(handle);
    CHECK(entry && entry->descriptor.handle == handle);
    oa_handle_recycle(entry);
}

TEST(a_handle_is_found_only_with_every_bit_right)
{
    uint64_t handle = create();
    assert_non_null(oa_handle_find(handle));
    for (int bit = 0; bit < 64; bit++)
        assert_null(oa_handle_find(handle ^ UINT64_C(1) << bit));
    assert_null(oa_handle_find(0));
    destroy(handle);
    assert_null(oa_handle_find(handle));
    assert_null(oa_handle_revoke(handle));
}

TEST(an_entry_waits_before_it_is_reused_and_then_has_another_handle)
{
    uint64_t stale = create(), handle = stale;
    int waited = -1;
    do {
        destroy(handle);
        handle = create();
        CHECK(++waited < 10 * LEAST_WAIT);
    } while ((handle & INDEX_MASK) != (stale & INDEX_MASK));
    assert_true(waited >= LEAST_WAIT && handle != stale);
    assert_null(oa_handle_find(stale));
    destroy(handle);
}

/* Only HANDLE's chunk has changed after edition SINCE, and its entry reads as EXPECTED. */
static void expect_one_change(uint64_t since, uint64_t handle, uint64_t expected)
{
    static struct oa_descriptor descriptors[OA_HANDLE_CHUNK];
    size_t first = OA_FIRST_USER_INDEX, index = handle & INDEX_MASK;
    size_t count = oa_handles_read(&first, since, descriptors);
    CHECK(first <= index && index < first + count && descriptors[index - first].handle == expected);
    first += OA_HANDLE_CHUNK;
    CHECK(oa_handles_read(&first, since, descriptors) == 0);
}

TEST(only_the_chunks_that_have_changed_are_read)
{
    static uint64_t handles[3 * OA_HANDLE_CHUNK];
    for (size_t i = 0; i < OA_COUNT(handles); i++) {
        uint64_t since = oa_handles_edition();
        handles[i] = create();
        expect_one_change(since, handles[i], handles[i]);
    }
    for (size_t i = 0; i < OA_COUNT(handles); i++) {
        uint64_t since = oa_handles_edition();
        destroy(handles[i]);
        expect_one_change(since, handles[i], 0);
    }
}

/* With the table full, a freed entry is the only one, which runs through its generations quickly.
 */
static void fill_the_table_and_wrap_a_generation(void)
{
    uint64_t first = 0, handle;
    for (int i = 0; i < OA_MAX_ALLOCATORS; i++)
        first = create();
    CHECK(try_create(&handle) == OA_TOO_MANY);
    handle = first;
    for (int generation = 1; generation <= GENERATIONS; generation++) {
        destroy(handle);
        handle = create();
        CHECK((handle == first) == (generation == GENERATIONS));
    }
}

TEST(the_table_has_a_limit_and_generations_stay_within_31_bits)
{
    int status;
    IN_CHILD (status)
        fill_the_table_and_wrap_a_generation();
    assert_int_equal(status, 0);
}
