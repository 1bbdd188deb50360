/* Small programs for reports to be about; the first argument names one. The suites find a line by
 * the word in its comment. */
#include <omp.h>
#include <ompalloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static const char *argument;

/* The compiler knows these routines, and must not drop a call or see a mistake. */
static char *unseen(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

static char *filled(void *block, size_t size)
{
    return unseen(memset(unseen(block), 1, size));
}

static omp_allocator_handle_t make_pool(size_t size, omp_uintptr_t fallback)
{
    omp_alloctrait_t traits[] = {{omp_atk_pool_size, size}, {omp_atk_fallback, fallback}};
    return omp_init_allocator(omp_default_mem_space, 2, traits); /* POOL */
}

/* ---- Reports ---- */

static void tidy(void)
{
    char *array = filled(omp_alloc(3 * MIB, omp_default_mem_alloc), 3 * MIB); /* ARRAY */
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 5000; i++) {
        char *cell = unseen(omp_alloc(100, omp_large_cap_mem_alloc)); /* CELL */
        omp_free(cell, omp_large_cap_mem_alloc);
    }
    omp_free(array, omp_default_mem_alloc);
}

static void tiers(void)
{
    char *first = filled(omp_alloc(3 * MIB, omp_high_bw_mem_alloc), 3 * MIB);
    char *second = filled(omp_alloc(2 * MIB, omp_high_bw_mem_alloc), 2 * MIB); /* SECOND */
    omp_free(first, omp_high_bw_mem_alloc);
    omp_free(second, omp_high_bw_mem_alloc);
}

static void pools(void)
{
    omp_allocator_handle_t soft = make_pool(1000, omp_atv_default_mem_fb);
    omp_allocator_handle_t hard = make_pool(500, omp_atv_null_fb);
    if (argument)
        oa_set_allocator_name(soft, argument);
    for (int i = 0; i < 13; i++)
        unseen(omp_alloc(100, soft)); /* SOFT */
    if (unseen(omp_alloc(501, hard))) /* HARD */
        exit(1);
    omp_destroy_allocator(soft);
    omp_destroy_allocator(hard);
}

static void aborts(void)
{
    unseen(omp_alloc(2000, make_pool(1000, omp_atv_abort_fb))); /* ABORT */
}

static __attribute__((noinline)) char *new_grid(size_t size)
{
    return filled(omp_alloc(size, omp_default_mem_alloc), size); /* WRAPPER */
}

static void wrapped(void)
{
    unseen(new_grid(MIB)); /* WRAPPED */
    omp_free(new_grid(2 * MIB), omp_default_mem_alloc);
}

static void half_touched(void)
{
    char *array = unseen(omp_alloc(64 * MIB, omp_default_mem_alloc));
    omp_free(filled(array, 8 * MIB), omp_default_mem_alloc);
}

static void uses_malloc(void)
{
    free(filled(malloc(5 * MIB), 5 * MIB)); /* MALLOC */
    free(unseen(malloc(4321)));             /* SMALL_MALLOC */
}

static void killed(void)
{
    unseen(omp_alloc(MIB, omp_default_mem_alloc));
    if (!argument) {
        raise(SIGTERM);
        return;
    }
    if (strcmp(argument, "with_exit") == 0)
        _exit(0);
    if (strncmp(argument, "after_a_request", strlen("after_a_request")) == 0)
        raise(SIGUSR2);
    if (strcmp(argument, "after_a_request_not") == 0)
        return;
    if (strcmp(argument, "in_a_child") == 0 && fork() != 0) {
        wait(NULL);
        return;
    }
    unseen(omp_alloc(MIB, omp_default_mem_alloc));
    raise(SIGKILL);
}

static void exit_with_7(int number)
{
    (void)number;
    _exit(7);
}

static void handles_signal(void)
{
    signal(SIGTERM, exit_with_7);
    killed();
}

static void forks(void)
{
    char *inherited = unseen(omp_alloc(1000, omp_default_mem_alloc));
    pid_t child = fork();
    omp_free(unseen(omp_alloc(child == 0 ? 20 : 30, omp_default_mem_alloc)), omp_default_mem_alloc);
    if (child == 0)
        exit(0);
    waitpid(child, NULL, 0);
    omp_free(inherited, omp_default_mem_alloc);
}

static long resident_kib(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    char line[100];
    if (file && fgets(line, sizeof line, file))
        pages = strtol(strchr(line, ' '), NULL, 10);
    if (!file || fclose(file) != 0 || pages == 0)
        exit(1);
    return pages * getpagesize() / 1024;
}

/* Prints by how much the process grows in nine times as many steps as came before. */
static void long_run(void)
{
    long before = 0;
    for (int step = 0; step < 20000; step++) {
        if (step == 2000)
            before = resident_kib();
        omp_allocator_handle_t pool = make_pool(1000, omp_atv_default_mem_fb);
        for (size_t size = 16; size < 100000; size *= 3)
            omp_free(unseen(omp_alloc(size, pool)), pool);
        omp_destroy_allocator(pool);
    }
    printf("%ld\n", resident_kib() - before);
}

static void many_allocators(void)
{
    for (size_t i = 0; i < 5000; i++)
        unseen(omp_alloc(10, make_pool(100 + i, omp_atv_null_fb)));
}

/* ---- Mistakes ---- */

static void inner_frees(void)
{
    char *block = unseen(omp_alloc(48, omp_default_mem_alloc));
    for (volatile int i = 0; i < 3; i++)
        omp_free(unseen(block + 16), omp_default_mem_alloc); /* INNER */
    omp_free(block, omp_default_mem_alloc);
}

/* The block passes two full pools, and goes back through the second. */
static void free_along_a_chain(void)
{
    omp_allocator_handle_t chain[3] = {[2] = omp_large_cap_mem_alloc};
    for (int i = 1; i >= 0; i--) {
        omp_alloctrait_t traits[] = {{omp_atk_pool_size, 1},
                                     {omp_atk_fallback, omp_atv_allocator_fb},
                                     {omp_atk_fb_data, chain[i + 1]}};
        chain[i] = omp_init_allocator(omp_default_mem_space, 3, traits);
    }
    omp_free(unseen(omp_alloc(48, chain[0])), chain[1]);
}

static void double_free(void)
{
    char *block = unseen(omp_alloc(48, omp_default_mem_alloc)), *again = unseen(block); /* TWICE */
    omp_free(block, omp_default_mem_alloc); /* FIRST_FREE */
    char *next = filled(omp_alloc(48, omp_default_mem_alloc), 48);
    omp_free(again, omp_default_mem_alloc); /* SECOND_FREE */
    omp_free(next, omp_default_mem_alloc);
}

static void wrong_allocator(void)
{
    char *block = unseen(omp_alloc(48, omp_high_bw_mem_alloc));
    omp_free(block, omp_low_lat_mem_alloc); /* WRONG */
    unseen(NULL);
}

static void overrun(void)
{
    size_t size = strtoul(argument, NULL, 10);
    char *block = unseen(omp_alloc(size, omp_default_mem_alloc)); /* SHORT */
    block[size] = 0;                                              /* WRITE */
    omp_free(unseen(block), omp_default_mem_alloc);
}

static void overrun_unfreed(void)
{
    char *block = unseen(omp_alloc(40, omp_default_mem_alloc)); /* UNFREED */
    filled(block, 44);
}

static void use_after_free(void)
{
    char *block = unseen(omp_calloc(4, 10, omp_default_mem_alloc)); /* ZEROED */
    char *stale = unseen(block);
    omp_free(block, omp_default_mem_alloc); /* FREED */
    printf("%d\n", stale[3]);               /* STALE */
}

static void uninitialised(void)
{
    char *block = unseen(omp_alloc(40, omp_default_mem_alloc));
    if (block[3]) /* UNSET */
        puts("set");
    omp_free(block, omp_default_mem_alloc);
}

static void leaks(void)
{
    for (int i = 0; i < 10; i++)
        unseen(omp_alloc(777, omp_default_mem_alloc)); /* LEAK */
}

static void require(int condition)
{
    if (!condition)
        abort();
}

/* All that is right, and that a check or a debugger might take for wrong. */
static void proper(void)
{
    omp_allocator_handle_t pool = make_pool(1000, omp_atv_default_mem_fb);
    for (int round = 0; round < 3; round++) {
        char *block = filled(omp_alloc(600, pool), 600);
        block = unseen(omp_realloc(block, 1000, pool, pool));
        require(oa_owner(block) == pool && block[599] == 1 && oa_usable_size(block + 10) == 990);
        char *spilled = unseen(omp_calloc(10, 10, pool));
        require(oa_owner(spilled) == omp_default_mem_alloc && spilled[99] == 0);
        omp_free(filled(spilled, oa_usable_size(spilled)), round ? pool : omp_default_mem_alloc);
        block = unseen(omp_realloc(block, 100000, omp_default_mem_alloc, pool));
        require(block[599] == 1);
        omp_free(block, omp_null_allocator);
    }
    require((uintptr_t)unseen(omp_aligned_alloc(256, 256, pool)) % 256 == 0);
    omp_destroy_allocator(pool);
}

int main(int argc, char **argv)
{
#define SCENE(name)                                                                                \
    {                                                                                              \
        #name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {SCENE(tidy),           SCENE(tiers),
                  SCENE(pools),          SCENE(aborts),
                  SCENE(wrapped),        SCENE(half_touched),
                  SCENE(uses_malloc),    SCENE(killed),
                  SCENE(handles_signal), SCENE(forks),
                  SCENE(long_run),       SCENE(many_allocators),
                  SCENE(double_free),    SCENE(wrong_allocator),
                  SCENE(overrun),        SCENE(overrun_unfreed),
                  SCENE(use_after_free), SCENE(uninitialised),
                  SCENE(leaks),          SCENE(proper),
                  SCENE(inner_frees),    SCENE(free_along_a_chain)};
    argument = argc > 2 ? argv[2] : NULL;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}
