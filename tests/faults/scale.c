/* Time and memory at a usual size and at ten times that, as in docs/limits.md. Each figure comes
 * from a process of its own. The sizes are a hundredth unless SCALE_PERCENT is 100. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "offload/by_hand/calls.h"
#include "support/standalone.h"

static size_t at_start, at_peak;

static void *array_of(size_t count, size_t size)
{
    void *array = touch(calloc(count, size), count * size);
    at_start = resident_bytes();
    return array;
}

static void use_blocks(size_t count, size_t size)
{
    void **blocks = (void **)array_of(count, sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = touch(oa_alloc(size, oa_default_mem_alloc), 1);
    at_peak = resident_bytes();
    for (size_t i = 0; i < count; i++)
        oa_free(blocks[i]);
    free((void *)blocks);
}

static void small_blocks(size_t count)
{
    use_blocks(count, 64);
}

static void large_blocks(size_t count)
{
    use_blocks(count, MIB);
}

static void allocators(size_t count)
{
    oa_allocator *handles = array_of(count, sizeof *handles);
    for (size_t i = 0; i < count; i++)
        touch(oa_alloc(64, handles[i] = create_pool(MIB)), 1);
    at_peak = resident_bytes();
    for (size_t i = 0; i < count; i++)
        CHECK(oa_destroy_allocator(handles[i]) == OA_OK);
    free(handles);
}

static void fallbacks(size_t count)
{
    at_start = resident_bytes();
    oa_allocator first = oa_default_mem_alloc;
    for (size_t i = 0; i < count; i++)
        first = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, 1},
                       {OA_TRAIT_FALLBACK, OA_FALLBACK_ALLOCATOR}, {OA_TRAIT_FB_DATA, first});
    for (int i = 0; i < 1000; i++)
        oa_free(touch(oa_alloc(64, first), 1));
    at_peak = resident_bytes();
}

static pthread_barrier_t all_there;

static void *hold_a_block(void *unused)
{
    void *block = touch(oa_alloc(64, oa_default_mem_alloc), 1);
    pthread_barrier_wait(&all_there);
    pthread_barrier_wait(&all_there);
    oa_free(block);
    return unused;
}

static void threads(size_t count)
{
    pthread_t *members = array_of(count, sizeof *members);
    CHECK(pthread_barrier_init(&all_there, NULL, count + 1) == 0);
    for (size_t i = 0; i < count; i++)
        members[i] = start_thread(hold_a_block, NULL);
    pthread_barrier_wait(&all_there);
    at_peak = resident_bytes();
    pthread_barrier_wait(&all_there);
    for (size_t i = 0; i < count; i++)
        join_thread(members[i]);
    free(members);
}

static void mappings(size_t count)
{
    __tgt_register_lib(read_binary());
    char (*rows)[64] = array_of(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        enter_data(one_item(rows[i], sizeof *rows, TO));
    at_peak = resident_bytes();
    for (size_t i = 0; i < count; i++)
        exit_data(one_item(rows[i], sizeof *rows, FROM | PRESENT));
    free(rows);
}

static const struct {
    const char *name;
    void (*run)(size_t count);
    size_t usual;
} subjects[] = {{"live blocks of 64 B", small_blocks, 1000000},
                {"live blocks of 1 MiB, one page touched", large_blocks, 1000},
                {"pools, each with a block", allocators, 10000},
                {"full pools in a chain, 1,000 requests", fallbacks, 100},
                {"threads, each with a block", threads, 200},
                {"mappings of 64 B on a host device", mappings, 100000}};

CASE(measure)
{
    const char *text = getenv("SCALE_PERCENT");
    size_t percent = text ? strtoul(text, NULL, 10) : 1;
    for (size_t i = 0; i < 2 * COUNT(subjects); i++) {
        size_t count = subjects[i / 2].usual * (i % 2 ? 10 : 1) * percent / 100;
        int status;
        IN_CHILD (status) {
            subjects[i / 2].run(count);
            dprintf(STDOUT_FILENO, "%-40s %9zu %9.1f ms of CPU %8.1f MiB\n", subjects[i / 2].name,
                    count, 1000.0 * (double)clock() / CLOCKS_PER_SEC,
                    (double)(at_peak - at_start) / MIB);
        }
        CHECK(status == 0);
    }
}
