/* Processes that are short of addresses, of locked memory or of files, or that cannot see /sys. */
#include <sys/resource.h>
#include <unistd.h>

#include "offload/by_hand/calls.h"
#include "support/standalone.h"

enum { MOST_BLOCKS = 1 << 16 };

static void use_each_size(oa_allocator allocator, oa_allocator owner)
{
    for (size_t size = 1; size <= 4 * MIB; size *= 16) {
        void *block = fill(oa_alloc(size, allocator), size, size);
        CHECK(oa_owner(block) == owner && is_intact(block, size, size));
        oa_free(block);
    }
}

/* ---- ulimit -v, which a sanitizer's shadow would not fit in ---- */

#ifndef SANITIZED
CASE(starts_within_48_mib_of_addresses, .launcher = "prlimit --as=50331648")
{
    use_each_size(oa_default_mem_alloc, oa_default_mem_alloc);
    oa_allocator pool = create_pool(4 * MIB);
    use_each_size(pool, pool);
    long data[2] = {0};
    __tgt_register_lib(read_binary());
    struct items *items = one_item(&data[0], sizeof *data, TO | FROM | ARGUMENT);
    add_item(items, &data[1], sizeof *data, TO | FROM | ARGUMENT);
    CHECK(run_region(&add_one_marker, items, 3) == 0 && data[0] == 1 && data[1] == 1);
}

/* What blocks of one size gave up serves the next size. */
CASE(nearly_all_addresses_can_be_had_again_and_again, .launcher = "prlimit --as=268435456")
{
    static char *blocks[MOST_BLOCKS];
    const size_t sizes[] = {8 * MIB, 256 * KIB, 16 * KIB, 200 * MIB, 16 * KIB};
    for (size_t turn = 0; turn < COUNT(sizes); turn++) {
        size_t count = 0;
        for (; (blocks[count] = oa_alloc(sizes[turn], oa_default_mem_alloc)); count++)
            *blocks[count] = (char)count;
        CHECK(oa_last_status() == OA_OUT_OF_MEMORY);
        if (count * sizes[turn] < 200 * MIB)
            FAIL("only %zu blocks of %zu KiB fit in 256 MiB", count, sizes[turn] / KIB);
        while (count-- > 0) {
            CHECK(*blocks[count] == (char)count);
            oa_free(blocks[count]);
        }
    }
}

static void allocate_among_others(int self)
{
    wait_for_threads();
    void *block = fill(oa_alloc(1000, oa_default_mem_alloc), 1000, self);
    wait_for_threads();
    CHECK(is_intact(block, 1000, self));
}

CASE(a_thread_needs_under_5_mib_of_addresses, .launcher = "prlimit --as=335544320 --stack=131072")
{
    run_threads(64, allocate_among_others);
}
#endif

/* ---- ulimit -l 0 ---- */

CASE(without_locked_memory_the_fallback_decides)
{
    limit_locked_memory(0);
    CHECK(refused(oa_alloc(1, oa_pinned_mem_alloc), OA_LOCK_LIMIT));
    EXPECT_MESSAGE("ulimit -l");
    use_each_size(CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_PINNED, 1}), oa_default_mem_alloc);
    use_each_size(oa_default_mem_alloc, oa_default_mem_alloc);
    CHECK(locked_bytes() == 0);
}

CASE(a_child_that_cannot_lock_a_buffer_again_gets_nothing_from_it)
{
    static char buffer[256 * KIB];
    oa_allocator pinned;
    int status;
    CHECK(oa_create_buffer_allocator(buffer, sizeof buffer,
                                     TRAIT_LIST({OA_TRAIT_PINNED, 1}, NO_FALLBACK),
                                     &pinned) == OA_OK);
    CHECK(is_locked(oa_alloc(100, pinned), 100));
    limit_locked_memory(0);
    IN_CHILD (status)
        CHECK(refused(oa_alloc(100, pinned), OA_LOCK_LIMIT));
    CHECK(status == 0);
    EXPECT_MESSAGE("ulimit -l");
}

/* ---- No files ---- */

/* hwloc looks for /sys and /proc under this folder. sweep/no_sys.c has the case of several nodes.
 */
CASE(without_sys_default_memory_needs_no_word, .variable = "HWLOC_FSROOT=empty")
{
    oa_space space;
    use_each_size(oa_default_mem_alloc, oa_default_mem_alloc);
    CHECK(take_messages() == 0);
    CHECK(oa_space_of_nodes(1, (int[]){1}, &space) == OA_UNAVAILABLE && take_messages() == 1);
}

CASE(an_image_above_the_limit_on_files_is_named)
{
    int status;
    IN_CHILD (status) {
        __tgt_register_lib(read_binary());
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4 * KIB, 4 * KIB}) == 0);
        omp_get_mapped_ptr(&counter, 0);
    }
    CHECK(was_aborted(status));
    EXPECT_MESSAGE("ulimit -f");
}

/* hwloc takes a file that it cannot open for one that is not there, and would make up a machine. */
CASE(a_lack_of_descriptors_is_not_taken_for_the_machine)
{
    oa_space space;
    struct rlimit usual;
    int lowest = dup(STDERR_FILENO);
    CHECK(close(lowest) == 0 && getrlimit(RLIMIT_NOFILE, &usual) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){lowest + 1, usual.rlim_max}) == 0);
    use_each_size(oa_default_mem_alloc, oa_default_mem_alloc);
    oa_status status = oa_space_of_nodes(1, (int[]){0}, &space);
    CHECK(setrlimit(RLIMIT_NOFILE, &usual) == 0 && status != OA_OK);
    EXPECT_MESSAGE("open files");
    CHECK(oa_space_of_nodes(1, (int[]){0}, &space) == OA_OK);
}
