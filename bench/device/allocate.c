/* Allocation inside kernels. Each thread takes one block of LEAST to MOST bytes, or fills the pool.
 *
 *     allocate                           times a kernel that allocates and one that frees
 *     allocate time THREADS              the same with another number of threads
 *     allocate once THREADS LEAST MOST   runs those two kernels once, for the simulator to count
 *     allocate fill THREADS LEAST MOST   prints the bytes granted before the first NULL
 *
 * With WITH_CUDA_MALLOC it is linked to a runtime that has no malloc, so that malloc is CUDA's. */
#include <dlfcn.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_THREADS = 100000, TEAM_SIZE = 128, REPEATS = 7 };
enum contender { OMPALLOC, CUDA };

struct sizes {
    unsigned least, most;
};

#pragma omp begin declare target
static unsigned size_for(struct sizes sizes, unsigned number)
{
    uint64_t mixed = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return sizes.least + (unsigned)(mixed >> 32) % (sizes.most - sizes.least + 1);
}
#pragma omp end declare target

#define ON_EACH_THREAD                                                                             \
    _Pragma("omp target teams distribute parallel for is_device_ptr(blocks) \
        num_teams((threads + TEAM_SIZE - 1) / TEAM_SIZE) thread_limit(TEAM_SIZE)")

static void allocate_all(enum contender contender, void **blocks, int threads, struct sizes sizes)
{
    unsigned least = sizes.least, most = sizes.most;
    if (contender == OMPALLOC) {
        ON_EACH_THREAD
        for (int i = 0; i < threads; i++)
            blocks[i] = omp_alloc(size_for((struct sizes){least, most}, i), omp_default_mem_alloc);
    } else {
        ON_EACH_THREAD
        for (int i = 0; i < threads; i++)
            blocks[i] = malloc(size_for((struct sizes){least, most}, i));
    }
}

static void free_all(enum contender contender, void **blocks, int threads)
{
    if (contender == OMPALLOC) {
        ON_EACH_THREAD
        for (int i = 0; i < threads; i++)
            omp_free(blocks[i], omp_default_mem_alloc);
    } else {
        ON_EACH_THREAD
        for (int i = 0; i < threads; i++)
            free(blocks[i]);
    }
}

static void require_all(void **blocks, int threads)
{
    void **copy = malloc(threads * sizeof *copy);
    int missing = !copy || omp_target_memcpy(copy, blocks, threads * sizeof *copy, 0, 0,
                                             omp_get_initial_device(), omp_get_default_device());
    for (int i = 0; !missing && i < threads; i++)
        missing = !copy[i];
    free(copy);
    if (missing) {
        fputs("allocate: a thread got no block\n", stderr);
        exit(1);
    }
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The median of both kernels together, in microseconds. The launches are part of it. */
static double time_pair(enum contender contender, void **blocks, int threads, struct sizes sizes)
{
    double times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        double start = omp_get_wtime();
        allocate_all(contender, blocks, threads, sizes);
        times[i] = omp_get_wtime() - start;
        require_all(blocks, threads);
        start = omp_get_wtime();
        free_all(contender, blocks, threads);
        times[i] += omp_get_wtime() - start;
    }
    qsort(times, REPEATS, sizeof *times, compare);
    return times[REPEATS / 2] * 1e6;
}

/* CUDA's heap has 8 MiB unless it is told otherwise before its first use. */
static int enlarge_cuda_heap(void)
{
#ifdef WITH_CUDA_MALLOC
    enum { MALLOC_HEAP_SIZE = 2 };
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context;
    int (*retain)(void **, int) = driver ? dlsym(driver, "cuDevicePrimaryCtxRetain") : NULL;
    int (*enter)(void *) = driver ? dlsym(driver, "cuCtxSetCurrent") : NULL;
    int (*set_limit)(int, size_t) = driver ? dlsym(driver, "cuCtxSetLimit") : NULL;
    if (retain && enter && set_limit && retain(&context, omp_get_default_device()) == 0 &&
        enter(context) == 0 && set_limit(MALLOC_HEAP_SIZE, (size_t)1 << 30) == 0)
        return 1;
    puts("# CUDA's malloc is left out: its heap could not be enlarged");
#endif
    return 0;
}

static void time_all(void **blocks, int threads)
{
    static const struct sizes rows[] = {{16, 16}, {256, 256}, {1024, 1024}, {16, 256}, {16, 2048}};
    int has_cuda = enlarge_cuda_heap();
    printf("%d threads allocate and free: microseconds, median of %d\n%-12s %10s%s\n", threads,
           REPEATS, "bytes", "ompalloc", has_cuda ? "  CUDA malloc    ratio (target 50)" : "");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        double own = time_pair(OMPALLOC, blocks, threads, rows[i]);
        printf("%4u to %-4u %10.1f", rows[i].least, rows[i].most, own);
        if (has_cuda) {
            double theirs = time_pair(CUDA, blocks, threads, rows[i]);
            printf(" %12.1f %8.1f  %s", theirs, theirs / own,
                   theirs >= 50 * own ? "met" : "MISSED");
        }
        putchar('\n');
    }
}

/* Blocks that are granted after some thread's NULL do not count. */
static uint64_t fill(int threads, struct sizes sizes)
{
    uint64_t granted = 0;
    int is_full = 0;
#pragma omp target teams distribute parallel for thread_limit(TEAM_SIZE) map(granted, is_full)     \
    num_teams((threads + TEAM_SIZE - 1) / TEAM_SIZE)
    for (int i = 0; i < threads; i++) {
        uint64_t own = 0;
        for (unsigned number = i;; number += threads) {
            if (!omp_alloc(size_for(sizes, number), omp_default_mem_alloc))
                __atomic_store_n(&is_full, 1, __ATOMIC_RELAXED);
            if (__atomic_load_n(&is_full, __ATOMIC_RELAXED))
                break;
            own += size_for(sizes, number);
        }
#pragma omp atomic
        granted += own;
    }
    return granted;
}

static int number_from(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    return *end == '\0' && number > 0 && number <= 1 << 30 ? (int)number : 0;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "time";
    int threads = argc > 2 ? number_from(argv[2]) : DEFAULT_THREADS;
    struct sizes sizes = {0};
    if (argc == 5)
        sizes = (struct sizes){number_from(argv[3]), number_from(argv[4])};
    int is_timed = strcmp(mode, "time") == 0 && argc <= 3;
    int is_once = strcmp(mode, "once") == 0, is_fill = strcmp(mode, "fill") == 0;
    if (!threads ||
        !(is_timed || ((is_once || is_fill) && sizes.least && sizes.least <= sizes.most))) {
        fputs(
            "Usage: allocate [time THREADS | once THREADS LEAST MOST | fill THREADS LEAST MOST]\n",
            stderr);
        return 2;
    }
    void **blocks = omp_get_num_devices() > 0
                        ? omp_target_alloc(threads * sizeof *blocks, omp_get_default_device())
                        : NULL;
    if (!blocks) {
        fputs("allocate: there is no GPU that this was built for\n", stderr);
        return 1;
    }
    if (is_timed) {
        time_all(blocks, threads);
    } else if (is_once) {
        allocate_all(OMPALLOC, blocks, threads, sizes);
        require_all(blocks, threads);
        free_all(OMPALLOC, blocks, threads);
    } else {
        printf("%lu\n", (unsigned long)fill(threads, sizes));
    }
    omp_target_free(blocks, omp_get_default_device());
    return 0;
}
