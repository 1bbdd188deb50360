/* Workloads for each kind of allocator. */
#include <string.h>
#include <unistd.h>

#include "sweep.h"

#define MAKE(allocator, space, ...)                                                                \
    SUCCEEDS(oa_create_allocator(space, TRAIT_LIST(__VA_ARGS__), &(allocator)))

/* A slab's, a thread store's and the large store's. */
static const size_t sizes[] = {100, 100 * KIB, 2 * MIB};

static void take_each_size(oa_allocator allocator, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TAKE(sizes[i], allocator);
}

static void finish(oa_allocator allocator)
{
    drop_all();
    CHECK(oa_destroy_allocator(allocator) == OA_OK);
}

static void grow(void *block, size_t size, oa_allocator allocator)
{
    char before[100];
    if (!block)
        return;
    memcpy(before, block, sizeof before);
    let_go(block);
    void *grown = oa_realloc(block, size, allocator);
    CHECK(memcmp(grown ? grown : block, before, sizeof before) == 0);
    if (!HOLD(grown, size, allocator))
        oa_free(block);
}

WORKLOAD(default_memory)
{
    oa_allocator plain = oa_default_mem_alloc;
    take_each_size(plain, COUNT(sizes));
    grow(TAKE(200, plain), 5 * MIB, plain);
    void *aligned = HOLD(oa_aligned_alloc(8 * MIB, 100, plain), 100, plain);
    CHECK(!aligned || is_aligned(aligned, 8 * MIB));
    /* Pages that could not be given back are dirty, and their neighbour keeps them mapped. */
    drop(TAKE(200 * KIB, plain));
    oa_trim();
    void *zeroed = oa_calloc(200, KIB, plain);
    CHECK(!zeroed || is_zeroed(zeroed, 200 * KIB));
    HOLD(zeroed, 200 * KIB, plain);
}

WORKLOAD(an_exact_pool, .variable = "OMP_ALLOCATOR=omp_default_mem_space:pool_size=3M,alignment=64")
{
    static oa_allocator pool;
    if (!pool && !MAKE(pool, OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, 3 * MIB}, NO_FALLBACK))
        return;
    take_each_size(pool, COUNT(sizes));
    grow(TAKE(200, pool), 300 * KIB, pool);
    TAKE(100, oa_get_default_allocator());
    drop_all();
    /* No failed request has left its charge behind, or given back too much. */
    if (TAKE(3 * MIB, pool))
        CHECK(!oa_alloc(1, pool));
}

static void *take_and_exit(void *allocator)
{
    take_each_size(*(oa_allocator *)allocator, 2);
    drop(TAKE(100, *(oa_allocator *)allocator));
    return NULL;
}

WORKLOAD(threads_and_fork)
{
    oa_allocator pool;
    if (!MAKE(pool, OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, MIB},
              {OA_TRAIT_ACCESS, OA_ACCESS_THREAD}))
        return;
    take_each_size(pool, 1);
    join_thread(start_thread(take_and_exit, &pool));
    int status;
    IN_CHILD (status) {
        end_faults();
        take_each_size(pool, 2);
        finish(pool);
    }
    CHECK(status == 0);
    finish(pool);
}

static void *trim(void *unused)
{
    oa_trim();
    return unused;
}

/* Enough to grow the handle table and a thread's table of lanes. */
WORKLOAD(many_allocators)
{
    oa_allocator allocators[1100];
    for (size_t i = 0; i < COUNT(allocators); i++)
        if (MAKE(allocators[i], OA_SPACE_DEFAULT, NO_FALLBACK) && i % 11 == 0)
            TAKE(16, allocators[i]);
    join_thread(start_thread(trim, NULL));
    for (size_t i = 0; i < COUNT(allocators); i++)
        finish(allocators[i]);
}

WORKLOAD(pinned)
{
    oa_allocator lenient;
    void *block = TAKE(100, oa_pinned_mem_alloc);
    CHECK(!block || (oa_owner(block) == oa_pinned_mem_alloc && is_locked(block, 100)));
    if (!MAKE(lenient, OA_SPACE_DEFAULT, {OA_TRAIT_PINNED, 1}))
        return;
    block = TAKE(2 * MIB, lenient);
    CHECK(oa_owner(block) != lenient || is_locked(block, 2 * MIB));
    finish(lenient);
}

WORKLOAD(a_tier)
{
    take_each_size(oa_high_bw_mem_alloc, COUNT(sizes));
}

static void spread(uintptr_t partition)
{
    oa_allocator allocator;
    if (!MAKE(allocator, OA_SPACE_DEFAULT, {OA_TRAIT_PARTITION, partition},
              {OA_TRAIT_PART_SIZE, 32 * KIB}))
        return;
    TAKE(64 * KIB, allocator);
    finish(allocator);
}

WORKLOAD(partitions)
{
    spread(OA_PARTITION_BLOCKED);
    spread(OA_PARTITION_INTERLEAVED);
}

WORKLOAD(moving)
{
    oa_space space;
    size_t bytes[4];
    void *block = TAKE(100 * KIB, oa_default_mem_alloc);
    if (block && SUCCEEDS(oa_space_of_nodes(2, (int[]){2, 3}, &space))) {
        SUCCEEDS(oa_move(block, space));
        SUCCEEDS(oa_block_nodes(block, COUNT(bytes), bytes));
    }
}

/* Plain, pinned and placed memory, from whichever provider the environment names. */
static void use_three_kinds(void)
{
    take_each_size(oa_default_mem_alloc, COUNT(sizes));
    TAKE(100, oa_pinned_mem_alloc);
    TAKE(100, oa_high_bw_mem_alloc);
}

#ifdef JEMALLOC_LIBRARY
WORKLOAD(jemalloc, .launcher = "env OMPALLOC_PROVIDER=jemalloc LD_PRELOAD='" JEMALLOC_LIBRARY "'")
{
    use_three_kinds();
}
#endif

#ifdef HAS_MEMKIND
/* memkind sees the real kernel, which may have no other node. */
WORKLOAD(memkind, .launcher = "env OMPALLOC_PROVIDER=memkind MEMKIND_HBW_NODES=0")
{
    use_three_kinds();
}
#endif

WORKLOAD(checked_mapped_and_limited,
         .launcher = "env OMPALLOC_CHECK=1 OMPALLOC_LIMIT=high_bw=1M OMPALLOC_MAP=const=pinned")
{
    use_three_kinds();
    grow(TAKE(200, oa_default_mem_alloc), 300 * KIB, oa_default_mem_alloc);
    TAKE(100, oa_const_mem_alloc);
}

/* The command names the line of a double free, by the same way as it gets a report at exit. */
WORKLOAD(reported, .launcher = "env OMPALLOC_CHECK=1 OMPALLOC_REPORT=report.json")
{
    static bool is_done;
    void *block = TAKE(100, oa_default_mem_alloc);
    bool is_first = !is_done;
    is_done = true;
    if (!block || !is_first)
        return;
    drop(block);
    take_messages();
    oa_free(block);
    CHECK(take_messages() > 0);
}

WORKLOAD(huge_pages)
{
    oa_allocator huge;
    if (!MAKE(huge, OA_SPACE_HUGE_PAGES, NO_FALLBACK))
        return;
    take_each_size(huge, 2);
    finish(huge);
}

static void use_file(const char *path)
{
    oa_allocator file;
    take_messages();
    if (!SUCCEEDS(oa_create_file_allocator(path, MIB, 0, NULL, &file))) {
        CHECK(take_messages() > 0);
        return;
    }
    take_each_size(file, 2);
    finish(file);
}

WORKLOAD(files)
{
    unlink("scratch");
    use_file("scratch");
    use_file(".");
}

WORKLOAD(a_pinned_buffer)
{
    static char buffer[MIB];
    oa_allocator allocator;
    if (!SUCCEEDS(oa_create_buffer_allocator(buffer, sizeof buffer,
                                             TRAIT_LIST({OA_TRAIT_PINNED, 1}), &allocator)))
        return;
    take_each_size(allocator, 2);
    finish(allocator);
}
