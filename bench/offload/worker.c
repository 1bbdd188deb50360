/* One sample of the offload benchmark, on whichever libomptarget is preloaded.
 *
 *     offload-worker WORK [count=N] [threads=N] [milliseconds=N]
 *
 * Every piece of work checks its result, and everything runs on device 0. */
#include <dlfcn.h>
#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SLICE = 64, WORDS = SLICE / sizeof(long), PAGE = 4096, BATCH = 1000, WARM_UP_MS = 20 };

static size_t count = 1, threads = 1, milliseconds = 40;

static void require(bool holds, const char *what)
{
    if (!holds) {
        printf("note %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void *zeroed(size_t size)
{
    void *block = aligned_alloc(PAGE, (size + PAGE - 1) / PAGE * PAGE);
    require(block, "out of memory");
    return memset(block, 0, size);
}

/* ---- The work ----
 *
 * Each thread prepares its own data. A batch returns how many operations it has done. */

static void *map_slices(size_t slices)
{
    char *data = zeroed(slices * SLICE);
    for (char *slice = data; slice < data + slices * SLICE; slice += SLICE) {
#pragma omp target enter data map(to : slice[0 : SLICE])
    }
    return data;
}

static void *eight_mapped(void)
{
    return map_slices(8);
}

static void *many_mapped(void)
{
    return map_slices(count);
}

static void *unmapped(void)
{
    return zeroed(count * SLICE);
}

static size_t empty(void *unused)
{
    (void)unused;
    for (int i = 0; i < BATCH; i++) {
#pragma omp target
        {
        }
    }
    return BATCH;
}

static size_t present(void *data)
{
    long *a = data, *b = a + WORDS, *c = b + WORDS, *d = c + WORDS;
    long *e = d + WORDS, *f = e + WORDS, *g = f + WORDS, *h = g + WORDS;
    for (int i = 0; i < BATCH; i++) {
#pragma omp target map(a[0 : WORDS], b[0 : WORDS], c[0 : WORDS], d[0 : WORDS])                     \
    map(e[0 : WORDS], f[0 : WORDS], g[0 : WORDS], h[0 : WORDS])
        a[0] += 1 + b[0] + c[0] + d[0] + e[0] + f[0] + g[0] + h[0];
    }
    require(a[0] == 0, "the arrays were not present");
#pragma omp target update from(a[0 : 1])
    require(a[0] > 0 && a[0] % BATCH == 0, "a region was lost");
    a[0] = 0;
    return BATCH;
}

static size_t enter_exit(void *data)
{
    long *slice = data;
    for (int i = 1; i <= BATCH; i++) {
        slice[0] = i;
#pragma omp target enter data map(to : slice[0 : WORDS])
        slice[0] = 0;
#pragma omp target exit data map(from : slice[0 : WORDS])
        require(slice[0] == i, "the data did not come back");
    }
    return BATCH;
}

static size_t allocate(void *unused)
{
    (void)unused;
    for (int i = 0; i < BATCH; i++) {
        void *block = omp_target_alloc(SLICE, 0);
        require(block, "omp_target_alloc gave NULL");
        omp_target_free(block, 0);
    }
    return BATCH;
}

static size_t look_up(void *data)
{
    static _Thread_local uint64_t state;
    uint64_t random = state;
    for (int i = 0; i < BATCH; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        size_t slice = (random >> 32) * count >> 32;
        require(omp_target_is_present((char *)data + slice * SLICE + 8, 0), "a mapping was lost");
    }
    state = random;
    return BATCH;
}

struct row {
    long length, *values;
};
#pragma omp declare mapper(struct row row) map(row, row.values[0 : row.length])

static void *rows_with_values(void)
{
    struct row *rows = zeroed(count * sizeof *rows);
    long *values = unmapped();
    for (size_t i = 0; i < count; i++)
        rows[i] = (struct row){WORDS / 2, values + i * WORDS};
    return rows;
}

static size_t deep_copy(void *data)
{
    struct row *rows = data;
    size_t length = count;
    long before = rows[length - 1].values[0];
#pragma omp target map(rows[0 : length])
    for (size_t i = 0; i < length; i++)
        rows[i].values[0]++;
    require(rows[length - 1].values[0] == before + 1, "the values did not come back");
    return length;
}

static void *bytes(void)
{
    return zeroed(count);
}

static size_t large(void *data)
{
    char *array = data, before = array[count - 1];
    size_t length = count;
#pragma omp target map(array[0 : length])
    array[length - 1] ^= 1;
    require(array[length - 1] != before, "the data did not come back");
    return 1;
}

static const struct work {
    const char *name;
    void *(*prepare)(void);
    size_t (*batch)(void *data);
} works[] = {{"empty", unmapped, empty},
             {"present", eight_mapped, present},
             {"enter-exit", unmapped, enter_exit},
             {"alloc", unmapped, allocate},
             {"lookup", many_mapped, look_up},
             {"deep-copy", rows_with_values, deep_copy},
             {"large", bytes, large}};

/* ---- Measuring ---- */

static double operations_per_second(const struct work *work, void *data, size_t duration)
{
    double start = omp_get_wtime(), now;
    size_t operations = 0;
    do {
        operations += work->batch(data);
        now = omp_get_wtime();
    } while ((now - start) * 1e3 < (double)duration);
    return (double)operations / (now - start);
}

static void pin_to_nth_cpu(cpu_set_t allowed, int nth)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- != 0)
            CPU_CLR(cpu, &allowed);
    require(sched_setaffinity(0, sizeof allowed, &allowed) == 0, "cannot pin a thread");
}

static void measure_time(const struct work *work)
{
    cpu_set_t allowed;
    require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "cannot list the CPUs");
    if ((size_t)CPU_COUNT(&allowed) < threads) {
        puts("unavailable there are too few CPUs");
        return;
    }
    double rate = 0;
#pragma omp parallel num_threads(threads) reduction(+ : rate)
    {
        pin_to_nth_cpu(allowed, omp_get_thread_num());
        void *data = work->prepare();
        operations_per_second(work, data, WARM_UP_MS);
#pragma omp barrier
        rate = operations_per_second(work, data, milliseconds);
    }
    printf("value %f\n", 1e9 / rate);
}

static double resident_bytes(void)
{
    char line[100];
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fgets(line, sizeof line, file) && strchr(line, ' '), "cannot read statm");
    fclose(file);
    return strtod(strchr(line, ' '), NULL) * getpagesize();
}

static void measure_memory(void)
{
    double before = resident_bytes();
    many_mapped();
    printf("value %f\n", (resident_bytes() - before) / (double)count - SLICE);
}

static bool read_setting(const char *word, const char *prefix, size_t *value)
{
    bool matches = strncmp(word, prefix, strlen(prefix)) == 0;
    if (matches)
        *value = strtoul(word + strlen(prefix), NULL, 10);
    return matches;
}

int main(int argc, char **argv)
{
    const char *name = NULL;
    for (int i = 1; i < argc; i++)
        if (!read_setting(argv[i], "count=", &count) &&
            !read_setting(argv[i], "threads=", &threads) &&
            !read_setting(argv[i], "milliseconds=", &milliseconds))
            name = argv[i];
    require(count > 0 && threads > 0, "count and threads must be at least 1");

    Dl_info library;
    require(dladdr(dlsym(RTLD_DEFAULT, "__tgt_target_kernel"), &library), "no libomptarget");
    printf("library %s\n", library.dli_fname);
    int on_host = 1;
    omp_set_default_device(0);
#pragma omp target map(from : on_host)
    on_host = omp_is_initial_device();
    require(!on_host, "regions run on the host");
    if (!name)
        return EXIT_SUCCESS;

    const struct work *work = works, *end = works + sizeof works / sizeof *works;
    while (work < end && strcmp(work->name, name) != 0)
        work++;
    require(work < end || strcmp(name, "resident") == 0, "there is no such work");
    if (work < end)
        measure_time(work);
    else
        measure_memory();
    return EXIT_SUCCESS;
}
