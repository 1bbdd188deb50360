/* What provider.h promises, asked of every subject alike. */
#include <stdio.h>
#include <sys/mman.h>

#include "machine/numa.h"
#include "unit/provider/subjects.h"
#include "unit/unit.h"

enum { MOST_CHECKS = 128, NAME_SIZE = 128 };

struct region {
    char *base;
    size_t size;
};

static oa_status try_map(struct oa_provider *provider, size_t size, size_t alignment,
                         struct region *region)
{
    region->size = provider->single_region ? provider->region_size : size;
    return provider->operations->map(provider, region->size, alignment, size >= OA_LARGE_MIN,
                                     (void **)&region->base);
}

static struct region map(struct oa_provider *provider, size_t size, size_t alignment)
{
    struct region region;
    assert_int_equal(try_map(provider, size, alignment, &region), OA_OK);
    CHECK(is_aligned(region.base, provider->single_region ? provider->page_size : alignment));
    return region;
}

static void unmap(struct oa_provider *provider, struct region region)
{
    provider->operations->unmap(provider, region.base, region.size);
}

static oa_status try_commit(struct oa_provider *provider, char *base, size_t size)
{
    return provider->operations->commit
               ? provider->operations->commit(provider, base, size, OA_FOR_BLOCK)
               : OA_OK;
}

/* Writes a pattern, or checks it. Memory that the CPU cannot reach goes through the driver. */
static void reach(const struct subject *subject, char *base, size_t size, size_t seed, bool writes)
{
    const struct oa_gpu *gpu = subject->provider->unreachable ? subject->gpu : NULL;
    struct oa_complaint complaint;
    void *near = base;
    CHECK(!gpu || gpu->operations->allocate(gpu, OA_GPU_PINNED, size, &near, &complaint) == OA_OK);
    if (writes)
        fill(near, size, seed);
    CHECK(!gpu || gpu->operations->copy(gpu, writes ? base : near, writes ? near : base, size,
                                        writes ? OA_HOST_AT_SOURCE : OA_HOST_AT_TARGET,
                                        &complaint) == OA_OK);
    CHECK(is_intact(near, size, seed));
    CHECK(!gpu || gpu->operations->release(gpu, OA_GPU_PINNED, near, &complaint) == OA_OK);
}

/* Placement is looked at before the first touch, since the pages must be resident already. */
static void commit_and_fill(const struct subject *subject, char *base, size_t size, size_t seed)
{
    struct oa_provider *provider = subject->provider;
    assert_int_equal(try_commit(provider, base, size), OA_OK);
    for (size_t at = 0; subject->node >= 0 && at < size; at += provider->page_size) {
        int node;
        assert_int_equal(oa_numa_locate(base + at, 1, &node), OA_OK);
        assert_int_equal(node, subject->node);
    }
    assert_int_equal(is_locked(base, size), subject->pinned);
    CHECK(!provider->zeroes || is_zeroed(base, size));
    reach(subject, base, size, seed, true);
}

static void regions_are_aligned_apart_and_as_promised(void **state)
{
    const struct subject *subject = *state;
    struct oa_provider *provider = subject->provider;
    const size_t page = provider->page_size, locked = locked_bytes();
    const size_t sizes[] = {page, 512 * KIB + page, 2 * MIB + page};
    const size_t alignments[] = {page, 128 * KIB, 4 * MIB};
    const size_t count = provider->single_region ? 1 : COUNT(sizes);
    struct region regions[COUNT(sizes)];
    /* The second round may get the addresses that the first has written to. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++) {
            regions[i] = map(provider, sizes[i], alignments[i]);
            commit_and_fill(subject, regions[i].base, regions[i].size, i);
        }
        for (size_t i = 0; i < count; i++) {
            reach(subject, regions[i].base, regions[i].size, i, false);
            unmap(provider, regions[i]);
        }
        assert_int_equal(locked_bytes(), locked);
    }
}

static void a_decommit_frees_its_range_and_spares_the_neighbours(void **state)
{
    const struct subject *subject = *state;
    struct oa_provider *provider = subject->provider;
    struct region region = map(provider, provider->region_size, provider->page_size);
    const size_t part = 3 * provider->page_size;
    char *middle = region.base + part;
    for (size_t i = 0; i < 3; i++)
        commit_and_fill(subject, region.base + i * part, part, i);
    if (provider->operations->decommit) {
        unsigned char resident;
        provider->operations->decommit(provider, middle, part);
        CHECK(!is_locked(middle, 1) && mincore(middle, 1, &resident) == 0);
        CHECK(!provider->movable || !(resident & 1));
        commit_and_fill(subject, middle, part, 1);
    }
    for (size_t i = 0; i < 3; i++)
        reach(subject, region.base + i * part, part, i, false);
    assert_int_equal(is_locked(region.base, 3 * part), subject->pinned);
    unmap(provider, region);
}

static void the_lock_limit_refuses_and_leaves_nothing_locked(void **state)
{
    struct oa_provider *provider = ((struct subject *)*state)->provider;
    int status;
    IN_CHILD (status) {
        struct region region;
        limit_locked_memory(512 * KIB);
        oa_status result = try_map(provider, MIB, provider->page_size, &region);
        if (result == OA_OK)
            result = try_commit(provider, region.base, MIB);
        CHECK(result == OA_LOCK_LIMIT && locked_bytes() == 0);
    }
    assert_int_equal(status, 0);
}

static void add_check(struct subject *subject, const char *title, CMUnitTestFunction check)
{
    static char names[MOST_CHECKS][NAME_SIZE];
    static size_t count;
    CHECK(count < MOST_CHECKS);
    snprintf(names[count], NAME_SIZE, "%s [%s]", title, subject->name);
    register_test((struct CMUnitTest){names[count++], check, open_subject, close_subject, subject});
}

#define ADD_CHECK(subject, check) add_check(subject, #check, check)

static void add_checks(struct subject *subject)
{
    ADD_CHECK(subject, regions_are_aligned_apart_and_as_promised);
    ADD_CHECK(subject, a_decommit_frees_its_range_and_spares_the_neighbours);
    if (subject->pinned)
        ADD_CHECK(subject, the_lock_limit_refuses_and_leaves_nothing_locked);
}

__attribute__((constructor)) static void register_checks(void)
{
    each_subject(add_checks);
}
