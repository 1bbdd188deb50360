/* The time of an empty region, and the bandwidth of the five kernels that BabelStream has, beside
 * the same kernels without OpenMP. Each time runs from the launch until the host sees the end.
 *
 *     speed [--trial]
 */
#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sizes.h"
#include "yardstick.h"

enum { OURS, THEIRS, CONTENDERS };
enum { MOST_SAMPLES = 31 };

static const double most_latency = 1.1, least_bandwidth = 0.97;

const char *const kernel_names[KERNELS] = {"nothing", "copy", "mul", "add", "triad", "dot"};
static const int arrays_moved[KERNELS] = {0, 2, 2, 3, 3, 2};

static int samples = MOST_SAMPLES, launches = 500;

#define EACH_ELEMENT                                                                               \
    _Pragma("omp target teams distribute parallel for is_device_ptr(a, b, c)") for (long i = 0;    \
                                                                                    i < count;     \
                                                                                    i++)

static double run_region(enum kernel kernel, const struct arrays *arrays)
{
    double *a = arrays->a, *b = arrays->b, *c = arrays->c, sum = 0;
    long count = arrays->count;
    if (kernel == NOTHING) {
#pragma omp target
        {
        }
    } else if (kernel == COPY) {
        EACH_ELEMENT c[i] = a[i];
    } else if (kernel == MUL) {
        EACH_ELEMENT b[i] = SCALAR * c[i];
    } else if (kernel == ADD) {
        EACH_ELEMENT c[i] = a[i] + b[i];
    } else if (kernel == TRIAD) {
        EACH_ELEMENT a[i] = b[i] + SCALAR * c[i];
    } else {
#pragma omp target teams distribute parallel for is_device_ptr(a, b) reduction(+ : sum)
        for (long i = 0; i < count; i++)
            sum += a[i] * b[i];
    }
    return sum;
}

/* A kernel that is quick because it is wrong must not get a figure. The dot product depends on
 * every element that the four before it have written. */
static void check(runner *run, const char *whose, const struct arrays *arrays)
{
    double *a = arrays->a, *b = arrays->b, *c = arrays->c, sum = 0;
    long count = arrays->count;
    EACH_ELEMENT a[i] = 1, b[i] = c[i] = NAN;
    for (enum kernel kernel = COPY; kernel <= DOT; kernel++)
        sum = run(kernel, arrays);
    double wanted = (SCALAR + SCALAR * (1 + SCALAR)) * SCALAR * (double)count;
    if (!(fabs(sum / wanted - 1) < 1e-9))
        errx(1, "%s kernels give %.12g, and not %.12g", whose, sum, wanted);
}

static int compare(const void *left, const void *right)
{
    double first = *(const double *)left, second = *(const double *)right;
    return (first > second) - (first < second);
}

/* The two take turns, so that a change of the GPU's clock hits both. */
static void time_both(enum kernel kernel, runner *const runners[], const struct arrays *arrays,
                      double medians[])
{
    double times[CONTENDERS][MOST_SAMPLES] = {0};
    int repeats = kernel == NOTHING ? launches : 1;
    for (int sample = 0; sample < samples; sample++)
        for (int who = OURS; who < CONTENDERS && runners[who]; who++) {
            double start = omp_get_wtime();
            for (int i = 0; i < repeats; i++)
                runners[who](kernel, arrays);
            times[who][sample] = (omp_get_wtime() - start) / repeats;
        }
    for (int who = OURS; who < CONTENDERS; who++) {
        qsort(times[who], samples, sizeof **times, compare);
        medians[who] = times[who][samples / 2];
    }
}

static void print_row(enum kernel kernel, runner *const runners[], const struct arrays *arrays)
{
    double seconds[CONTENDERS];
    double gigabytes = 1e-9 * arrays_moved[kernel] * sizeof(double) * (double)arrays->count;
    time_both(kernel, runners, arrays, seconds);
    printf("%-8s %-5s", kernel_names[kernel], kernel == NOTHING ? "us" : "GB/s");
    for (int who = OURS; who < CONTENDERS && runners[who]; who++)
        printf(" %10.2f", kernel == NOTHING ? 1e6 * seconds[who] : gigabytes / seconds[who]);
    if (runners[THEIRS] && kernel == NOTHING)
        printf(" %6.2fx  at most %.1fx  %s", seconds[OURS] / seconds[THEIRS], most_latency,
               seconds[OURS] <= most_latency * seconds[THEIRS] ? "met" : "MISSED");
    else if (runners[THEIRS])
        printf(" %6.1f%%  at least %.0f%%  %s", 100 * seconds[THEIRS] / seconds[OURS],
               100 * least_bandwidth,
               seconds[THEIRS] >= least_bandwidth * seconds[OURS] ? "met" : "MISSED");
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct arrays arrays = {.count = 1 << 26};
    bool is_trial = argc == 2 && strcmp(argv[1], "--trial") == 0;
    if (argc > 1 && !is_trial)
        errx(2, "usage: %s [--trial]", argv[0]);
    if (is_trial)
        arrays.count = 1000, samples = launches = 1;
    if (omp_get_num_devices() == 0)
        errx(1, "there is no GPU for this program: `ompalloc info` says why");
    double **const places[] = {&arrays.a, &arrays.b, &arrays.c};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (!(*places[i] =
                  omp_target_alloc(arrays.count * sizeof(double), omp_get_default_device())))
            errx(1, "the GPU has no room for the arrays");

    runner *const runners[CONTENDERS] = {run_region, start_yardstick(&arrays)};
    check(runners[OURS], "OpenMP's", &arrays);
    if (runners[THEIRS])
        check(runners[THEIRS], "the plain", &arrays);
    printf("# Arrays of %ld doubles, the median of %d%s\n%-14s %10s%s\n", arrays.count, samples,
           is_trial ? ". A trial: these figures mean nothing" : "", "kernel", "ompalloc",
           runners[THEIRS] ? " plain CUDA" : "");
    for (enum kernel kernel = NOTHING; kernel < KERNELS; kernel++)
        print_row(kernel, runners, &arrays);
    return 0;
}
