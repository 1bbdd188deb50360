/* The allocators. Cases share kernels, because each kernel costs a build more than its runs do. */
#include "kernels.h"

#include <ompalloc.h>
#include <ompalloc/omp_handles.h>

enum { TEAMS = 3, THREADS = 70, ALL = TEAMS * THREADS };

typedef omp_allocator_handle_t handle;

#pragma omp begin declare target
static __attribute__((noinline)) void *take(size_t alignment, size_t size, handle allocator)
{
    return omp_aligned_alloc(alignment, size, allocator);
}

static __attribute__((noinline)) void *resize(void *block, size_t size, handle allocator)
{
    return omp_realloc(block, size, allocator, 0);
}
#pragma omp end declare target

struct outcome {
    int granted, shared; /* blocks, and those of them in shared memory */
    uintptr_t address_bits;
};

/* Each thread holds up to TRIES blocks of SIZE + its number * STEP bytes at once, twice over. */
static struct outcome hold(int teams, int threads, handle allocator, size_t alignment, size_t size,
                           size_t step, int tries)
{
    enum { MOST_TRIES = 20 };
    struct outcome outcome = {0};
    CHECK(tries <= MOST_TRIES);
#pragma omp target teams num_teams(teams) thread_limit(threads) map(tofrom : outcome)
#pragma omp parallel
    for (int round = 0; round < 2; round++) {
        unsigned own = omp_get_team_num() * threads + omp_get_thread_num();
        size_t bytes = size + own * step;
        void *blocks[MOST_TRIES];
        int count = 0;
        while (count < tries && (blocks[count] = take(alignment, bytes, allocator))) {
            mark(blocks[count], bytes, own * MOST_TRIES + count);
#pragma omp atomic
            outcome.granted += round;
#pragma omp atomic
            outcome.shared += round && is_in_shared_memory(blocks[count]);
#pragma omp atomic
            outcome.address_bits |= (uintptr_t)blocks[count];
            count++;
        }
#pragma omp barrier
        while (count-- > 0) {
            assert(is_marked(blocks[count], bytes, own * MOST_TRIES + count));
            omp_free(blocks[count], own % 2 ? allocator : 0);
        }
#pragma omp barrier
    }
    CHECK(outcome.address_bits % 16 == 0);
    return outcome;
}

static handle make(omp_memspace_handle_t space, int count, omp_alloctrait_t *traits)
{
    handle allocator = omp_init_allocator(space, count, traits);
    CHECK(allocator != omp_null_allocator);
    return allocator;
}

#define MAKE(space, ...)                                                                           \
    make(space, COUNT(((omp_alloctrait_t[]){__VA_ARGS__})), (omp_alloctrait_t[]){__VA_ARGS__})

CASE(each_predefined_allocator_serves_every_thread, SMALL_HEAP)
{
    for (handle allocator = 0; allocator <= omp_thread_mem_alloc; allocator++) {
        struct outcome outcome = hold(2, THREADS, allocator, 1, 24, 0, 1);
        CHECK(outcome.granted == 2 * THREADS);
        CHECK(outcome.shared == (allocator >= omp_low_lat_mem_alloc ? 2 * THREADS : 0));
    }
    CHECK(heap_is_empty());
}

CASE(the_lanes_of_a_warp_may_differ_in_size, SMALL_HEAP)
{
    CHECK(hold(TEAMS, THREADS, omp_default_mem_alloc, 1, 1, 3, 2).granted == 2 * ALL);
    CHECK(hold(TEAMS, THREADS, omp_default_mem_alloc, 1, 7000, 20, 1).granted == ALL);
    CHECK(heap_is_empty());
}

CASE(a_full_heap_gives_null_and_is_reused_for_other_sizes, SMALL_HEAP)
{
    CHECK(hold(1, THREADS, omp_default_mem_alloc, 1, 4096, 0, 20).granted ==
          SMALL_HEAP_BYTES / 4096);
    CHECK(hold(1, 5, omp_default_mem_alloc, 1, 64 * KIB, 0, 20).granted == 62);
    CHECK(hold(1, 1, omp_default_mem_alloc, 1, SIZE_MAX - 8, 0, 1).granted == 0);
    CHECK(heap_is_empty());
}

CASE(no_heap_leaves_shared_memory, .variable = "OMPALLOC_DEVICE_HEAP=0")
{
    CHECK(hold(1, 1, omp_default_mem_alloc, 1, 1, 0, 1).granted == 0);
    CHECK(hold(1, 1, omp_pteam_mem_alloc, 1, KIB, 0, 20).granted == 8);
}

CASE(shared_memory_falls_back_by_the_trait, SMALL_HEAP)
{
    struct outcome outcome = hold(2, THREADS, omp_low_lat_mem_alloc, 1, 256, 0, 1);
    CHECK(outcome.granted == 2 * THREADS && outcome.shared == 2 * 32);
    handle strict = MAKE(omp_low_lat_mem_space, {omp_atk_fallback, omp_atv_null_fb});
    outcome = hold(2, THREADS, strict, 1, 224, 0, 1);
    CHECK(outcome.granted == 2 * 32 && outcome.shared == 2 * 32);
    CHECK(heap_is_empty());
}

CASE(alignment_holds_in_both_pools_and_through_fallbacks, SMALL_HEAP)
{
    for (size_t alignment = 32; alignment <= 128 * KIB; alignment *= 8) {
        handle pool =
            MAKE(omp_default_mem_space, {omp_atk_alignment, alignment}, {omp_atk_pool_size, 250});
        struct outcome outcomes[] = {hold(1, 5, omp_default_mem_alloc, alignment, 100, 50, 2),
                                     hold(1, 5, omp_thread_mem_alloc, alignment, 100, 50, 2),
                                     hold(1, 5, pool, 1, 100, 50, 2)};
        for (size_t i = 0; i < COUNT(outcomes); i++)
            CHECK(outcomes[i].granted == 10 && outcomes[i].address_bits % alignment == 0);
    }
    CHECK(heap_is_empty());
}

static handle pool_of(size_t size, omp_alloctrait_value_t access)
{
    return MAKE(omp_default_mem_space, {omp_atk_pool_size, size}, {omp_atk_access, access},
                {omp_atk_fallback, omp_atv_null_fb});
}

CASE(pool_size_is_exact_for_a_device_a_team_and_a_thread, SMALL_HEAP)
{
    handle pool = pool_of(10000, omp_atv_device);
    CHECK(hold(1, THREADS, pool, 1, 100, 0, 3).granted == 100);
    CHECK(hold(1, 1, pool, 1, 10001, 0, 1).granted == 0);
    CHECK(hold(1, 1, pool, 1, 10000, 0, 2).granted == 1);
    CHECK(hold(TEAMS, THREADS, pool_of(10000, omp_atv_pteam), 1, 100, 0, 3).granted == TEAMS * 100);
    CHECK(hold(2, THREADS, pool_of(250, omp_atv_thread), 1, 100, 0, 3).granted == 2 * THREADS * 2);
    CHECK(heap_is_empty());
}

/* The host's table is mirrored in chunks of 1,024. The last round reuses the first one's entries.
 */
CASE(allocators_made_between_kernels_are_known_among_thousands, SMALL_HEAP)
{
    static handle pools[3000];
    for (int round = 1; round <= 2; round++) {
        for (size_t i = 0; i < COUNT(pools); i++) {
            pools[i] = pool_of((size_t)round * 100, omp_atv_device);
            if (i % 700 == 0)
                CHECK(hold(1, 1, pools[i], 1, 100, 0, 3).granted == round);
        }
        CHECK(hold(1, 1, pools[1], 1, 100, 0, 3).granted == round);
        for (size_t i = 0; i < COUNT(pools); i++)
            omp_destroy_allocator(pools[i]);
    }
}

CASE(a_chain_of_fallbacks_is_followed, SMALL_HEAP)
{
    handle last = pool_of(300, omp_atv_device);
    handle first = MAKE(omp_default_mem_space, {omp_atk_pool_size, 200},
                        {omp_atk_fallback, omp_atv_allocator_fb}, {omp_atk_fb_data, last});
    CHECK(hold(1, 2, first, 1, 100, 0, 9).granted == 5);
    CHECK(hold(1, 2, llvm_omp_target_host_mem_alloc, 1, 100, 0, 1).granted == 2);
    EXPECT_MESSAGE("host can reach");
}

static void take_from_gpu_space(enum oa_gpu_memory memory, int granted)
{
    oa_space space;
    enum oa_gpu_driver driver = oa_gpu_count(OA_GPU_CUDA) > 0 ? OA_GPU_CUDA : OA_GPU_HSA;
    CHECK(oa_gpu_space(driver, 0, memory, &space) == OA_OK);
    CHECK(hold(1, 2, make((omp_memspace_handle_t)space, 0, NULL), 1, 100, 0, 1).granted == granted);
}

CASE(a_gpus_pinned_space_is_refused_in_a_kernel)
{
    take_from_gpu_space(OA_GPU_DEVICE, 2);
    take_from_gpu_space(OA_GPU_PINNED, 0);
    EXPECT_MESSAGE("host can reach");
}

CASE(a_gpus_managed_space_is_refused_in_a_kernel)
{
    take_from_gpu_space(OA_GPU_MANAGED, 0);
    EXPECT_MESSAGE("host can reach");
}

CASE(a_kernel_takes_the_traits_that_the_host_takes)
{
    enum { KEYS = omp_atk_part_size + 2, VALUES = omp_atv_memspace + 2 };
    bool is_taken[KEYS][VALUES];
    int taken = 0;
#pragma omp target map(from : is_taken)
    for (int i = 0; i < KEYS * VALUES; i++) {
        omp_alloctrait_t trait = {i / VALUES, i % VALUES};
        handle made = omp_init_allocator(omp_default_mem_space, 1, &trait);
        is_taken[trait.key][trait.value] = made != 0;
        omp_destroy_allocator(made);
    }
    for (int i = 0; i < KEYS * VALUES; i++) {
        omp_alloctrait_t trait = {i / VALUES, i % VALUES};
        handle made = omp_init_allocator(omp_default_mem_space, 1, &trait);
        CHECK(is_taken[trait.key][trait.value] == (made != 0));
        taken += made != 0;
        omp_destroy_allocator(made);
        take_messages();
    }
    CHECK(is_taken[omp_atk_target_access][omp_atv_multiple] && taken < KEYS * VALUES / 2);
}

CASE(bad_requests_are_named_once)
{
    handle gone = pool_of(300, omp_atv_device);
    CHECK(hold(1, 1, gone, 1, 100, 0, 1).granted == 1);
    omp_destroy_allocator(gone);
    CHECK(hold(1, THREADS, gone, 1, 100, 0, 1).granted == 0);
    EXPECT_MESSAGE("%#lx is not an allocator", (unsigned long)gone);
    CHECK(hold(1, THREADS, omp_default_mem_alloc, 48, 96, 0, 1).granted == 0);
    EXPECT_MESSAGE("alignment 48");
    CHECK(hold(1, 1, omp_default_mem_alloc, 1, 0, 0, 1).granted == 0);
}

CASE(blocks_outlive_kernels_and_bad_frees_change_nothing, SMALL_HEAP)
{
    handle pool = pool_of(100000, omp_atv_pteam);
    char *blocks[ALL];
    for (int pass = 0; pass < 2; pass++) {
#pragma omp target teams distribute parallel for num_teams(TEAMS) map(tofrom : blocks)
        for (int i = 0; i < ALL; i++) {
            size_t size = i % 16 ? 40 : 9000;
            int other = ALL - 1 - i;
            if (pass == 0) {
                /* That alignment keeps a block out of the team's pool, which ends with it. */
                blocks[i] = i % 5 ? malloc(size) : take(8192, size, i % 16 ? pool : 1);
                mark(blocks[i], size, i);
                continue;
            }
            /* This pass allocates nothing, or a second free could hit the next owner. */
            omp_free(blocks[other] + 16, 0);
            omp_free(&blocks[other], 0);
            assert(is_marked(blocks[other], other % 16 ? 40 : 9000, other));
            omp_free(blocks[other], 0);
            omp_free(blocks[other], 0);
        }
    }
    CHECK(take_messages() > 0);
    CHECK(heap_is_empty());
}

CASE(calloc_realloc_and_allocators_made_in_a_kernel, SMALL_HEAP)
{
#pragma omp target parallel num_threads(3)
    {
        omp_alloctrait_t traits[] = {{omp_atk_pool_size, 1000},
                                     {omp_atk_alignment, 128},
                                     {omp_atk_fallback, omp_atv_null_fb}};
        handle pool = omp_init_allocator(omp_default_mem_space, 3, traits);
        omp_set_default_allocator(pool);
        assert(omp_get_default_allocator() == pool);
        char *block = take(1, 600, 0);
        mark(block, 600, 1);
        assert(!resize(block, 1001, 0));
        block = resize(block, 1000, 0);
        assert((uintptr_t)block % 128 == 0 && is_marked(block, 600, 1) && !take(1, 1, pool));
        block = resize(block, 700, 5);
        assert(is_in_shared_memory(block) && is_marked(block, 600, 1));
        block = resize(block, 20000, 0);
        assert(!is_in_shared_memory(block) && is_marked(block, 600, 1) && !resize(block, 0, 0));

        block = take(1, 1000, pool);
        mark(block, 1000, 2);
        omp_free(block, pool);
        block = omp_calloc(10, 100, pool);
        assert(block[0] == 0 && block[333] == 0 && block[999] == 0);
        omp_free(block, pool);
        omp_destroy_allocator(pool);
        assert(!calloc(SIZE_MAX / 2, 3));
    }
    EXPECT_MESSAGE("more than a size can hold");
    CHECK(heap_is_empty());
}

#pragma omp begin declare target
static int descend(int depth, unsigned owner);

#define DEFINE_FRAME(size)                                                                         \
    static __attribute__((noinline)) int frame_of_##size(int depth, unsigned owner)                \
    {                                                                                              \
        char frame[size];                                                                          \
        escaped = &frame;                                                                          \
        mark(&frame, size, owner + depth);                                                         \
        int shared = descend(depth - 1, owner) + is_in_shared_memory(&frame);                      \
        assert((uintptr_t)&frame % 16 == 0 && is_marked(&frame, size, owner + depth));             \
        return shared;                                                                             \
    }
DEFINE_FRAME(5)
DEFINE_FRAME(300)
DEFINE_FRAME(9000)

/* Gives the number of frames that were in shared memory. */
static int descend(int depth, unsigned owner)
{
    if (depth == 0)
        return 0;
    unsigned kind = (depth + owner) % 3;
    return kind == 0   ? frame_of_5(depth, owner)
           : kind == 1 ? frame_of_300(depth, owner)
                       : frame_of_9000(depth, owner);
}
#pragma omp end declare target

CASE(the_sharing_stack_grows_and_is_released, SMALL_HEAP)
{
    /* For a real GPU's call stack. */
    setenv("LIBOMPTARGET_STACK_SIZE", "16K", 0);
#pragma omp target teams num_teams(2) thread_limit(128)
    for (int round = 0; round < 2; round++) {
        int outer = 77;
        assert(descend(20 + round, 0) >= 6);
#pragma omp parallel num_threads(40)
        {
            assert(descend(4 + round, omp_get_thread_num()) >= 1);
            /* This makes the thread's state while frames are live, and it outlasts them. */
            omp_set_num_threads(outer);
            assert(omp_get_max_threads() == 77);
        }
    }
    CHECK(heap_is_empty());
}
