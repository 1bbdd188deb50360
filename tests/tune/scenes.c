/* Programs to tune and to place. The first argument names one. A comment in capitals marks a line
 * that a test refers to. With BY_OPENMP, the blocks come from omp_alloc and not from malloc. */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user_time.h"

#ifdef BY_OPENMP
#define malloc(size) omp_alloc(size, omp_null_allocator)
#define calloc(count, size) omp_calloc(count, size, omp_default_mem_alloc)
#define realloc(block, size) omp_realloc(block, size, omp_default_mem_alloc, omp_default_mem_alloc)
#define free(block) omp_free(block, omp_default_mem_alloc)
#endif

#define MIB ((size_t)1 << 20)

long history[4 * MIB / sizeof(long)], grid[2 * MIB / sizeof(long)];
static _Thread_local void *volatile kept;

static __attribute__((noinline)) void *new_field(size_t size)
{
    void *field = malloc(size); /* WRAPPER */
    if (!field)
        abort();
    return kept = memset(field, 1, size);
}

static __attribute__((noinline)) void sweep(volatile long *cells, size_t size, int times)
{
    for (; times > 0; times--)
        for (size_t i = 0; i < size / sizeof *cells; i++)
            cells[i] += (long)i;
}

static int goes_on(void)
{
    return user_time() < 0.5;
}

static void arrays(void)
{
    long *cold = new_field(4 * MIB); /* COLD */
    long *warm = new_field(4 * MIB); /* WARM */
    long *hot = new_field(4 * MIB);  /* HOT */
    sweep(history, sizeof history, 1);
    while (goes_on()) {
        sweep(hot, 4 * MIB, 4);
        sweep(warm, 4 * MIB, 1);
        sweep(grid, sizeof grid, 6);
    }
    free(cold);
    free(warm);
    free(hot);
}

static void small_blocks(void)
{
    enum { ROWS = 8192, ROW = 256 };
    static long *rows[ROWS], *names[ROWS];
    for (int i = 0; i < ROWS; i++) {
        names[i] = new_field(ROW); /* NAMES */
        rows[i] = new_field(ROW);  /* ROWS */
    }
    while (goes_on())
        for (int i = 0; i < ROWS; i++)
            sweep(rows[i], ROW, 1);
    for (int i = 0; i < ROWS; i++) {
        free(names[i]);
        free(rows[i]);
    }
}

static void scratch(void)
{
    while (goes_on()) {
        long *flux = new_field(4 * MIB); /* FLUX */
        sweep(flux, 4 * MIB, 2);
        free(flux);
        long *force = new_field(4 * MIB); /* FORCE */
        sweep(force, 4 * MIB, 2);
        free(force);
    }
}

/* No register points into the used array for long, and one always points into the other. */
static void behind_pointers(void)
{
    static struct {
        long *volatile cells;
    } mesh;
    long *unused = new_field(MIB);
    mesh.cells = new_field(MIB); /* BEHIND */
    while (goes_on()) {
        for (size_t i = 0; i < MIB / sizeof(long); i++) {
            mesh.cells[i]++;
            __asm__ volatile("" : "+r"(unused));
        }
    }
    free(mesh.cells);
    free(unused);
}

static void threads(void)
{
    long *divided = new_field(8 * MIB); /* DIVIDED */
    long *shared = new_field(2 * MIB);  /* SHARED */
#pragma omp parallel num_threads(2)
    {
        long *own = new_field(2 * MIB); /* OWN */
        while (user_time() < 0.7) {
            sweep(divided + 4 * MIB / sizeof(long) * omp_get_thread_num(), 4 * MIB, 1);
            sweep(own, 2 * MIB, 2);
            for (size_t i = 0; i < 8 * MIB / sizeof(long); i++)
                (void)((volatile long *)shared)[i % (2 * MIB / sizeof(long))];
        }
        free(own);
    }
    free(divided);
    free(shared);
}

/* For rules by hand, and so with no loop to measure. */
static void each_way(void)
{
    char *first = new_field(6 * MIB);            /* FIRST */
    char *second = new_field(6 * MIB);           /* SECOND */
    char *tiny = new_field(24);                  /* TINY */
    char *zeros = kept = calloc(MIB, 1);         /* ZEROS */
    char *grown = kept = realloc(tiny, MIB / 2); /* GROWN */
    if (!zeros || !grown || zeros[MIB - 1] != 0 || grown[23] != 1 || first[5 * MIB] != 1)
        abort();
    free(second);
    free(first);
    free(zeros);
    free(grown);
}

static void many_threads(void)
{
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 4000; i++) {
        void *even = new_field(i % 100 == 0 ? MIB : 2000); /* EVEN */
        void *odd = new_field(i % 100 == 1 ? MIB : 2000);  /* ODD */
        free(even);
        free(odd);
    }
}

static void plugin(void)
{
    void *library = dlopen("./plugin.so", RTLD_NOW);
    void *(*make)(void) = library ? (void *(*)(void))dlsym(library, "make_table") : NULL;
    if (!make)
        abort();
    kept = make();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"arrays", arrays},   {"small_blocks", small_blocks},
                  {"scratch", scratch}, {"behind_pointers", behind_pointers},
                  {"threads", threads}, {"each_way", each_way},
                  {"plugin", plugin},   {"many_threads", many_threads}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].run();
            return puts("done") < 0 || argc > 2;
        }
    }
    return 2;
}
