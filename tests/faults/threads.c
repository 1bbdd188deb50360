/* Threads that are inside the dynamic loader, or cancelled. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/standalone.h"

/* ---- A constructor allocates while another thread first loads hwloc or memkind ---- */

static void (*first_use)(void);
static pthread_t rival;
static atomic_int rival_id;
static atomic_bool rival_is_done;

static void *race(void *unused)
{
    rival_id = (pid_t)syscall(SYS_gettid);
    first_use();
    rival_is_done = true;
    return unused;
}

static bool rival_waits(void)
{
    char path[64], text[512] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", rival_id);
    FILE *file = fopen(path, "r");
    bool sleeps = file && fgets(text, sizeof text, file) && strstr(text, ") S ");
    CHECK(!file || fclose(file) == 0);
    return sleeps;
}

void inside_constructor(void)
{
    rival = start_thread(race, NULL);
    for (int waits = 0; waits < 5 && !rival_is_done; usleep(1000))
        waits = rival_waits() ? waits + 1 : 0;
    first_use();
}

static void race_with_constructor(void (*use)(void))
{
    first_use = use;
    CHECK(dlopen("./constructor.so", RTLD_NOW));
    join_thread(rival);
}

static void use_a_tier(void)
{
    oa_free(touch(oa_alloc(100, oa_high_bw_mem_alloc), 100));
}

CASE(a_constructor_meets_the_loading_of_memkind, .variable = "MEMKIND_HBW_NODES=0")
{
    oa_space space;
    CHECK(oa_space_of_nodes(1, (int[]){0}, &space) == OA_OK);
    race_with_constructor(use_a_tier);
    /* A container may forbid the binding. */
    CHECK(take_messages() <= 1);
}

static atomic_int refusals;

static void make_a_space(void)
{
    oa_space space;
    refusals += oa_space_of_nodes(1, (int[]){0}, &space) != OA_OK;
}

CASE(a_constructor_meets_the_loading_of_plugins, .variable = "HWLOC_PLUGINS_PATH=plugins")
{
    race_with_constructor(make_a_space);
    make_a_space();
    CHECK(refusals == 0);
}

/* ---- Cancellation ---- */

static void *allocate_while_cancelled(void *file)
{
    static char foreign;
    oa_space space;
    CHECK(pthread_cancel(pthread_self()) == 0);
    /* These read /sys, write a message, and reserve, release and close a file. */
    CHECK(oa_space_of_nodes(1, (int[]){0}, &space) == OA_OK);
    oa_free(touch(oa_alloc(3 * MIB, oa_pinned_mem_alloc), 1));
    oa_free(&foreign);
    oa_free(touch(oa_alloc(100 * KIB, *(oa_allocator *)file), 1));
    oa_trim();
    CHECK(oa_destroy_allocator(*(oa_allocator *)file) == OA_OK);
    return file;
}

CASE(no_allocator_is_a_cancellation_point)
{
    oa_allocator file;
    void *result;
    CHECK(oa_create_file_allocator(".", MIB, 0, NULL, &file) == OA_OK);
    CHECK(pthread_join(start_thread(allocate_while_cancelled, &file), &result) == 0);
    CHECK(result == &file);
    EXPECT_MESSAGE("not from ompalloc");
}
