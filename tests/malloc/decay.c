/* With jemalloc as the provider, its settings decide when freed default memory goes back. */
#include <dlfcn.h>
#include <ompalloc.h>
#include <stdio.h>
#include <string.h>

#include "support/blocks.h"
#include "support/case.h"
#include "support/process.h"

#define WITH_DECAY(milliseconds)                                                                   \
    .variable = "MALLOC_CONF=muzzy_decay_ms:0,dirty_decay_ms:" milliseconds,                       \
    .launcher = "env OMPALLOC_PROVIDER=jemalloc ompalloc run"

#define LOOK_UP(function) ((__typeof__(function) *)dlsym(RTLD_DEFAULT, #function))

static bool stays_resident_when_freed(void)
{
    size_t before = resident_bytes();
    LOOK_UP(oa_free)(touch(LOOK_UP(oa_alloc)(32 * MIB, 0), 32 * MIB));
    return resident_bytes() > before + 16 * MIB;
}

static bool has_one_node(void)
{
    char list[64] = "";
    FILE *file = fopen("/sys/devices/system/node/has_memory", "r");
    CHECK(!file || (fgets(list, sizeof list, file) && fclose(file) == 0));
    return !strpbrk(list, ",-");
}

CASE(at_once, WITH_DECAY("0"))
{
    CHECK(!stays_resident_when_freed());
}

/* With several nodes the pages must go, so that the next block is placed by its own first touch. */
CASE(never, WITH_DECAY("-1"))
{
    CHECK(stays_resident_when_freed() == has_one_node());
}
