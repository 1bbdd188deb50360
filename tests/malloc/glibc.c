/* What programs rely on in glibc's malloc, beyond what the standards say. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "probe.h"
#include "support/blocks.h"
#include "support/case.h"
#include "support/process.h"

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): glibc's other names
void *__libc_malloc(size_t size);
struct mallinfo __libc_mallinfo(void);
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

static size_t held_by_glibc(void)
{
    struct mallinfo info = __libc_mallinfo();
    return (size_t)info.uordblks + (size_t)info.hblkhd;
}

static void *take_blocks_from_glibc(void *unused)
{
    for (size_t size = 24; size < 80 * MIB; size *= 40) {
        void *block = fill(__libc_malloc(size), size, 1);
        CHECK(owner_of(block) == NO_OWNER && malloc_usable_size(block) >= size);
        void *grown = realloc(block, 2 * size);
        CHECK(is_placed(grown) && is_intact(grown, size, 1));
        free(grown);
        free(__libc_malloc(size));
    }
    return unused;
}

CASE(blocks_from_glibc_go_back_to_it, PLACING("high_bw"))
{
    size_t before = held_by_glibc();
    take_blocks_from_glibc(NULL);
    join_thread(start_thread(take_blocks_from_glibc, NULL));
    CHECK(held_by_glibc() < before + 16 * KIB);
}

static void check_that_calloc_is_lazy(void)
{
    size_t before = resident_bytes();
    for (size_t size = MIB; size <= 256 * MIB; size *= 16) {
        char *tables[16];
        for (size_t i = 0; i < 256 * MIB / size && i < COUNT(tables); i++)
            CHECK((tables[i] = calloc(size, 1)) && tables[i][size / 2] == 0);
        EXPECT_GROWTH_WITHIN(before, 8 * MIB);
        for (size_t i = 0; i < 256 * MIB / size && i < COUNT(tables); i++)
            free(tables[i]);
    }
    for (size_t size = 1000; size < 8 * MIB; size = size * 3 + 1) {
        free(memset(malloc(size), 1, size));
        void *reused = calloc(size, 1);
        CHECK(is_zeroed(reused, size));
        free(reused);
    }
}

CASE(calloc_is_lazy_and_clears_reused_memory, PLACING("default"))
{
    check_that_calloc_is_lazy();
}

#ifdef WITH_JEMALLOC
CASE(so_it_is_with_jemalloc, .variable = "OMPALLOC_PROVIDER=jemalloc", PLACING("default"))
{
    check_that_calloc_is_lazy();
}
#endif

static void go_through_a_phase(size_t size, size_t total)
{
    void **last = NULL;
    for (size_t done = 0; done < total; done += size) {
        void **block = touch(malloc(size), size);
        *block = (void *)last;
        last = block;
    }
    for (void **block; (block = last); free((void *)block))
        last = (void **)*block;
}

CASE(trimming_gives_back_what_is_free, .variable = "OMPALLOC_RETAIN=1G", PLACING("high_bw"))
{
    size_t before = resident_bytes();
    for (size_t size = 200; size < 8 * MIB; size *= 150) {
        go_through_a_phase(size, 24 * MIB);
        errno = EDOM;
        CHECK(malloc_trim(0) == 1 && errno == EDOM);
        EXPECT_GROWTH_WITHIN(before, 4 * MIB);
    }
}

CASE(trimming_can_be_turned_off, .variable = "OMPALLOC_RETAIN=0", PLACING("default"))
{
    size_t before = resident_bytes();
    go_through_a_phase(8 * KIB, 32 * MIB);
    EXPECT_GROWTH_WITHIN(before, 8 * MIB);
    CHECK(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    go_through_a_phase(8 * KIB, 32 * MIB);
    CHECK(resident_bytes() > before + 24 * MIB);
}

#if __GLIBC_PREREQ(2, 33)
#define FIGURES mallinfo2
#else
#define FIGURES mallinfo
#endif

static size_t in_use(void)
{
    struct FIGURES info = FIGURES();
    CHECK(info.arena == info.uordblks + info.fordblks);
    return (size_t)info.uordblks + (size_t)info.hblkhd;
}

static void *blocks_to_count[500];

static void *free_half(void *unused)
{
    for (size_t i = 0; i < COUNT(blocks_to_count); i += 2)
        free(blocks_to_count[i]);
    return unused;
}

CASE(mallinfo_counts_live_blocks_and_not_cached_ones, PLACING("high_bw"))
{
    /* The C library allocates for its first thread. */
    join_thread(start_thread(free_half, NULL));
    for (size_t size = 24; size < MIB; size *= 6) {
        size_t before = in_use(), usable = 0;
        for (size_t i = 0; i < COUNT(blocks_to_count); i++)
            usable += malloc_usable_size(blocks_to_count[i] = malloc(size));
        size_t added = in_use() - before;
        CHECK(added >= usable && added <= usable + usable / 50);
        join_thread(start_thread(free_half, NULL));
        for (size_t i = 1; i < COUNT(blocks_to_count); i += 2)
            free(blocks_to_count[i]);
        CHECK(in_use() == before);
    }
}

/* A case fails on any message. */
CASE(an_impossible_request_fails_quietly, PLACING("default"))
{
    void *block = NULL;
    CHECK(!malloc(opaque_size((size_t)1 << 47)) && errno == ENOMEM);
    CHECK(!malloc(opaque_size((size_t)1 << 60)) && !calloc(opaque_size(GIB), 1024 * GIB));
    CHECK(!reallocarray(NULL, opaque_size(SIZE_MAX / 2 + 2), 2) && errno == ENOMEM);
    CHECK(!memalign(opaque_size(SIZE_MAX), 1));
    CHECK(posix_memalign(&block, (size_t)1 << 50, 1) == ENOMEM);
}

static void limit_address_space(void)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){GIB, GIB}) == 0);
}

CASE(a_limit_on_addresses_is_met_and_survived, .prepare = limit_address_space, PLACING("default"))
{
    static void *blocks[8192];
    for (size_t size = 16 * MIB; size > 128 * KIB; size /= 8) {
        size_t count = 0;
        while ((blocks[count] = malloc(size)))
            CHECK(++count < COUNT(blocks));
        CHECK(errno == ENOMEM && count * size > 600 * MIB);
        while (count > 0)
            free(blocks[--count]);
    }
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the mistakes are the point
CASE(a_bad_free_is_named_and_changes_nothing, .variable = "OMPALLOC_RETAIN=0", PLACING("default"))
{
    for (size_t size = 48; size < 200 * MIB; size *= 128) {
        char *block = malloc(size), *same = opaque_pointer(block);
        free(opaque_pointer(block + 16));
        EXPECT_MESSAGE("16 bytes into");
        free(block);
        free(opaque_pointer(same));
        EXPECT_MESSAGE("already free");
        CHECK(!realloc(same, 1));
        EXPECT_MESSAGE("already free");
    }
}
// NOLINTEND(clang-analyzer-unix.Malloc)
