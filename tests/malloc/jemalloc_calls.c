/* jemalloc's own calls, on blocks from malloc and on jemalloc's. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"
#include "support/blocks.h"
#include "support/case.h"

#define WEAK __attribute__((weak))

WEAK void *mallocx(size_t size, int flags);
WEAK void *rallocx(void *block, size_t size, int flags);
WEAK size_t xallocx(void *block, size_t size, size_t extra, int flags);
WEAK size_t sallocx(const void *block, int flags);
WEAK size_t nallocx(size_t size, int flags);
WEAK void dallocx(void *block, int flags);
WEAK void sdallocx(void *block, size_t size, int flags);

enum { ALIGN_TO_256 = 8, ZERO = 0x40 };

static void call_each(void *(*allocate)(size_t))
{
    for (size_t size = 24; size < 5 * MIB; size = size * 3 + 8) {
        char *block = fill(allocate(size), size, 1);
        size_t usable = sallocx(block, 0);
        CHECK(usable == malloc_usable_size(block) && usable >= nallocx(size, 0));
        CHECK(nallocx(size, 0) >= size && xallocx(block, size, 0, 0) >= size);
        block = rallocx(block, 2 * size, 0);
        CHECK(is_intact(block, size, 1));
        usable = sallocx(block, 0);
        block = rallocx(block, 2 * usable, ALIGN_TO_256 | ZERO);
        CHECK(is_aligned(block, 256) && is_intact(block, size, 1));
        CHECK(is_zeroed(block + usable, usable));
        dallocx(block, 0);
        sdallocx(allocate(size), size, 0);
        free(allocate(size));
    }
}

CASE(they_take_the_heaps_blocks, PLACING("default:pool_size=32M,fallback=null_fb"))
{
    CHECK(!mallocx);
    for (int round = 0; round < 12; round++)
        sdallocx(touch(malloc(4 * MIB), 1), 4 * MIB, 0);
    call_each(malloc);
}

#ifdef WITH_JEMALLOC
static void *from_jemalloc(size_t size)
{
    return mallocx(size, 0);
}

static void check_both_kinds(bool is_malloc_placed)
{
    void *own = malloc(100), *jemallocs = from_jemalloc(100);
    CHECK(is_placed(own) == is_malloc_placed && owner_of(jemallocs) == NO_OWNER);
    free(own);
    free(jemallocs);
    call_each(malloc);
    call_each(from_jemalloc);
}

CASE(with_the_provider, .variable = "OMPALLOC_PROVIDER=jemalloc", PLACING("high_bw"))
{
    check_both_kinds(true);
}

CASE(in_a_program_with_jemalloc, .variable = "LD_PRELOAD=libjemalloc.so.2", PLACING("high_bw"))
{
    check_both_kinds(true);
}

CASE(with_both_libraries, .launcher = "env OMPALLOC_PROVIDER=jemalloc ompalloc run "
                                      "env -u OMPALLOC_PROVIDER ompalloc run --malloc high_bw")
{
    check_both_kinds(true);
}

CASE(the_provider_alone_makes_jemalloc_the_malloc, .variable = "OMPALLOC_PROVIDER=jemalloc",
     .launcher = "ompalloc run")
{
    int (*control)(const char *, void *, size_t *, void *, size_t) =
        (__typeof__(control))dlsym(RTLD_DEFAULT, "mallctl");
    uint64_t before, after;
    size_t size = sizeof before;
    CHECK(control("thread.allocated", &before, &size, NULL, 0) == 0);
    free(touch(malloc(MIB), MIB));
    CHECK(control("thread.allocated", &after, &size, NULL, 0) == 0 && after - before == MIB);
    check_both_kinds(false);
}
#endif
