/* malloc and its family, in an unmodified program under `ompalloc run --malloc`. */
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"
#include "support/blocks.h"
#include "support/case.h"
#include "support/process.h"

static void check_and_free(void *block, size_t size, size_t alignment, bool placed)
{
    CHECK(is_aligned(block, alignment) && is_placed(block) == placed);
    CHECK(placed || owner_of(block) == DEFAULT_MEMORY);
    CHECK(malloc_usable_size(block) >= size);
    touch(block, malloc_usable_size(block));
    free(block);
}

static void call_every_function(size_t size, bool placed)
{
    const size_t page = (size_t)getpagesize();
    void *block;
    errno = EDOM;
    free(touch(malloc(size), size));
    CHECK(errno == EDOM);
    check_and_free(malloc(size), size, 16, placed);
    CHECK(is_zeroed(block = calloc(size, 1), size));
    check_and_free(block, size, 16, placed);
    check_and_free(realloc(NULL, size), size, 16, placed);
    check_and_free(reallocarray(NULL, size, 1), size, 16, placed);
    check_and_free(aligned_alloc(256, size), size, 256, placed);
    check_and_free(memalign(opaque_size(3000), size), size, 4096, placed);
    check_and_free(valloc(size), size, page, placed);
    check_and_free(pvalloc(size), (size + page - 1) / page * page, page, placed);
    CHECK(posix_memalign(&block, MIB, size) == 0);
    check_and_free(block, size, MIB, placed);
}

CASE(every_function_is_placed, PLACING("high_bw"))
{
    for (size_t size = 24; size < 8 * MIB; size *= 50)
        call_every_function(size, true);
    check_and_free(strdup("from inside the C library"), 26, 16, true);
}

CASE(smaller_blocks_than_the_least_size_are_not, PLACING("high_bw --min-size 128K"))
{
    call_every_function(24, false);
    call_every_function(128 * KIB, true);
    check_and_free(malloc(128 * KIB - 1), 128 * KIB - 1, 16, false);
}

CASE(realloc_crosses_the_least_size_both_ways, PLACING("high_bw --min-size 64K"))
{
    const size_t sizes[] = {100, 5000, 64 * KIB, 3 * MIB, 70 * KIB, 3000, 100};
    void *block = fill(malloc(100), 100, 0);
    for (size_t i = 1; i < COUNT(sizes); i++) {
        void *moved = realloc(block, sizes[i]);
        CHECK(is_intact(moved, sizes[i] < sizes[i - 1] ? sizes[i] : sizes[i - 1], 0));
        CHECK(is_placed(moved) == (sizes[i] >= 64 * KIB));
        block = fill(moved, sizes[i], 0);
    }
    free(block);
}

static bool fails_with(int error, void *result)
{
    bool failed = !result && errno == error;
    free(result);
    errno = 0;
    return failed;
}

CASE(failures_are_those_of_the_c_library, PLACING("default:pool_size=4M,fallback=null_fb"))
{
    void *block = fill(malloc(MIB), MIB, 0), *untouched = &block;
    CHECK(fails_with(ENOMEM, malloc(4 * MIB)) && fails_with(ENOMEM, calloc(4, MIB)));
    CHECK(fails_with(ENOMEM, malloc(opaque_size(SIZE_MAX))));
    CHECK(fails_with(ENOMEM, calloc(opaque_size(SIZE_MAX / 2 + 2), 2)));
    CHECK(fails_with(ENOMEM, pvalloc(opaque_size(SIZE_MAX - 1))));
    CHECK(fails_with(ENOMEM, realloc(opaque_pointer(block), 5 * MIB)));
    CHECK(fails_with(ENOMEM, realloc(opaque_pointer(block), opaque_size(SIZE_MAX))));
    CHECK(fails_with(EINVAL, aligned_alloc(opaque_size(48), 96)));
    CHECK(posix_memalign(&untouched, opaque_size(4), 8) == EINVAL);
    CHECK(posix_memalign(&untouched, 64, 4 * MIB) == ENOMEM && untouched == &block);
    CHECK(is_intact(block, MIB, 0) && !realloc(block, opaque_size(0)));
    check_and_free(malloc(3 * MIB + MIB / 2), 3 * MIB, 16, true);
    CHECK((block = malloc(opaque_size(0))) && malloc_usable_size(NULL) == 0);
    free(block);
}

static void swap_blocks_and_fork(int self)
{
    static _Atomic(void *) slots[64];
    uint64_t random = self;
    for (int i = 0; i < 4000; i++) {
        size_t slot = random_below(&random, COUNT(slots)), size = 1 + slot * slot * 20;
        void *old = atomic_exchange(&slots[slot], fill(malloc(size), size, slot));
        CHECK(!old || is_intact(old, size, slot));
        free(old);
        int status = 0;
        if (i % 1000 == 500)
            IN_CHILD (status)
                call_every_function(100 * KIB, true);
        CHECK(status == 0);
    }
}

CASE(threads_swap_blocks_and_fork, PLACING("high_bw --min-size 1K"))
{
    for (int round = 0; round < 2; round++)
        run_threads(4, swap_blocks_and_fork);
}
