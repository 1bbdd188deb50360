/* The GPU memory benchmark: its rows and their targets. It is one process, with no paths built in,
 * since starting a driver takes seconds and the program must run from the GPU bundle. */
#include <stdio.h>
#include <stdlib.h>

#include "../driver/table.h"
#include "base/bits.h"
#include "churn.h"

enum { SAMPLES = 5, EXIT_USAGE = 2, SYNCHRONOUS_ROUNDS_DIVISOR = 50 };
enum { OURS = 1 << 0, SYNCHRONOUS = 1 << 1, ASYNCHRONOUS = 1 << 2 };

static const char usage[] =
    "Usage: gpu-memory-bench [--trial]\n"
    "Measures the first GPU of the driver in TEST_GPU_DRIVER (cuda or hsa), or else the first "
    "GPU.\n"
    "It needs 22 GiB of the GPU's memory. On a stand-in driver it gives only counts and sizes.\n"
    "\n"
    "  --trial   run every row at a tiny size, to see that it works; the figures mean nothing\n";

static const struct peer peers[] = {{.name = "ompalloc", .group = OURS},
                                    {.name = "driver", .group = SYNCHRONOUS},
                                    {.name = "async", .group = ASYNCHRONOUS}};

static struct churn churn = {.live_bytes = 16 * OA_GIB, .rounds = 100000};
static size_t copy_bytes = 64 * OA_MIB;
static struct tally tally;

static void add_sample(struct series *series, double value)
{
    size_t place = series->count++;
    for (; place > 0 && series->samples[place - 1] > value; place--)
        series->samples[place] = series->samples[place - 1];
    series->samples[place] = value;
}

static void show(const struct row *row, const struct series *own, const struct series *of_driver,
                 const struct series *of_async)
{
    static struct results results;
    const struct series *columns[] = {own, of_driver, of_async};
    results.column_count = OA_COUNT(columns);
    for (size_t i = 0; i < OA_COUNT(columns); i++) {
        results.columns[i] = columns[i] ? *columns[i] : (struct series){0};
        results.columns[i].peer = &peers[i];
    }
    print_row(row, &results, &tally);
}

/* ---- Churn ---- */

struct churn_series {
    struct series time, reserved, calls;
};

static void sample_churn(const struct contender *contender, struct churn_series *series)
{
    struct churn sample = churn;
    if (contender == &synchronous)
        sample.rounds /= SYNCHRONOUS_ROUNDS_DIVISOR;
    for (sample.seed = 1; sample.seed <= SAMPLES; sample.seed++) {
        struct churn_figures figures = run_churn(&sample, contender);
        add_sample(&series->time, figures.nanoseconds);
        add_sample(&series->reserved, figures.reserved_over);
        add_sample(&series->calls, figures.calls);
    }
}

/* clang-format off */
#define ROW(row_name, row_title, row_unit, ...)                                                    \
    &(struct row){.name = row_name, .title = row_title, .unit = row_unit, .targets = {__VA_ARGS__}}
#define AT_MOST(bound) {TARGET_AT_MOST, bound, OURS}
#define FASTER(factor, group) {TARGET_FASTER, factor, group}
/* clang-format on */

static void show_churn(bool has_cuda, bool is_timed)
{
    static struct churn_series plain, ordered, busy, driver, async;
    sample_churn(&ours, &plain);
    if (has_cuda && is_timed)
        sample_churn(&synchronous, &driver);
    if (has_async_pair() && is_timed)
        sample_churn(&asynchronous, &async);
    if (is_timed)
        show(ROW("churn", "a free and an allocation", "ns", FASTER(100, SYNCHRONOUS),
                 FASTER(3, ASYNCHRONOUS)),
             &plain.time, &driver.time, &async.time);
    show(ROW("reserved", "beyond what is live, at the peak", "%", AT_MOST(15)), &plain.reserved,
         NULL, NULL);
    if (churn.stand_in)
        show(ROW("calls", "of the driver, per 1,000 allocations", "calls", AT_MOST(1)),
             &plain.calls, NULL, NULL);
    if (!has_cuda)
        return;
    sample_churn(&ours_ordered, &ordered);
    sample_churn(&ours_busy, &busy);
    if (is_timed)
        show(ROW("ordered", "the same churn on an idle stream", "ns", FASTER(3, ASYNCHRONOUS)),
             &ordered.time, NULL, &async.time);
    show(ROW("ordered-reserved", "on an idle stream", "%", AT_MOST(15)), &ordered.reserved, NULL,
         NULL);
    show(ROW("busy-reserved", "up to 1,000 frees ahead of it", "%", AT_MOST(15)), &busy.reserved,
         NULL, NULL);
    if (churn.stand_in)
        show(ROW("ordered-calls", "per 1,000 allocations", "calls", AT_MOST(1000)), &ordered.calls,
             NULL, NULL);
}

/* ---- Copies ---- */

static void show_copies(void)
{
    static struct series series[OF_PINNED_TRAIT + 1];
    for (int sample = 0; sample < SAMPLES; sample++) {
        for (enum host_memory memory = OF_DRIVER; memory <= OF_PINNED_TRAIT; memory++) {
            double seconds = time_copies(memory, copy_bytes);
            add_sample(&series[memory], 1e6 * seconds);
            if (seconds == 0)
                series[memory].failure = "no memory";
        }
    }
    show(ROW("copies", "64 MiB each way, the pinned space", "us",
             {TARGET_WITHIN, 1.05, SYNCHRONOUS}),
         &series[OF_PINNED_SPACE], &series[OF_DRIVER], NULL);
    show(ROW("registered", "the same with the pinned trait", "us",
             {TARGET_WITHIN, 1.05, SYNCHRONOUS}),
         &series[OF_PINNED_TRAIT], &series[OF_DRIVER], NULL);
}

/* ---- Running ---- */

static enum oa_gpu_driver choose_driver(void)
{
    const char *wanted = getenv("TEST_GPU_DRIVER");
    if (wanted && strcmp(wanted, "cuda") != 0 && strcmp(wanted, "hsa") != 0)
        give_up("TEST_GPU_DRIVER", "it must be cuda or hsa");
    if (wanted)
        return strcmp(wanted, "cuda") == 0 ? OA_GPU_CUDA : OA_GPU_HSA;
    return oa_gpu_count(OA_GPU_CUDA) == 0 && oa_gpu_count(OA_GPU_HSA) > 0 ? OA_GPU_HSA
                                                                          : OA_GPU_CUDA;
}

int main(int argc, char **argv)
{
    bool is_trial = argc == 2 && strcmp(argv[1], "--trial") == 0;
    if (argc > 1 && !is_trial) {
        bool asks = strcmp(argv[1], "--help") == 0;
        fputs(usage, asks ? stdout : stderr);
        return asks ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (is_trial) {
        churn = (struct churn){.live_bytes = 256 * OA_MIB, .rounds = 200};
        copy_bytes = 64 * OA_KIB;
    }
    enum oa_gpu_driver driver = choose_driver();
    const char *name = driver == OA_GPU_CUDA ? "cuda" : "hsa";
    start_contenders(driver);
    churn.stand_in = stand_in_open(name);
    bool is_timed = is_trial || !churn.stand_in;
    printf("# %s:0, %s. Medians of %d samples; less is better.\n", name,
           churn.stand_in ? "a stand-in and not a GPU" : "a GPU", SAMPLES);
    puts(is_trial ? "# A trial: these figures mean nothing."
                  : "# Churn is of 256 B to 64 MiB, with about 16 GiB live.");
    puts("# driver is cuMemAlloc, or for copies cuMemHostAlloc. async is cuMemAllocAsync.");
    print_heading(peers, OA_COUNT(peers));
    show_churn(driver == OA_GPU_CUDA, is_timed);
    if (driver == OA_GPU_CUDA && is_timed)
        show_copies();
    print_tally(&tally);
    return EXIT_SUCCESS;
}
