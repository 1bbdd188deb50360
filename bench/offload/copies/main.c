/* The bandwidth of `target update` on the default GPU, beside that of its driver from pinned
 * memory.
 *
 * Usage: offload-copies [LARGEST-MIB] */
#include <err.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"

#define MIB ((size_t)1 << 20)

/* A sample moves at least the largest size. */
enum { SAMPLES = 9, USUAL_LARGEST_MIB = 256 };
static const double target_share = 0.95;

static size_t largest;
static char *device, *yardstick;

static void update(char *host, size_t size, bool to_device)
{
    // NOLINTNEXTLINE(bugprone-branch-clone): the directives differ
    if (to_device) {
#pragma omp target update to(host[0 : size])
    } else {
#pragma omp target update from(host[0 : size])
    }
}

/* In GB/s. The driver copies if HOST is NULL. */
static double sample(char *host, size_t size, bool to_device)
{
    size_t moved = 0;
    double start = omp_get_wtime();
    for (; moved < largest; moved += size) {
        if (host)
            update(host, size, to_device);
        else
            copy_with_driver(to_device ? device : yardstick, to_device ? yardstick : device, size);
    }
    return (double)moved / (omp_get_wtime() - start) / 1e9;
}

static int compare(const void *left, const void *right)
{
    double first = *(const double *)left, second = *(const double *)right;
    return (first > second) - (first < second);
}

static double median(double *samples)
{
    qsort(samples, SAMPLES, sizeof *samples, compare);
    return samples[SAMPLES / 2];
}

/* The two take turns, so that a change in the machine's load hits both. */
static void print_row(const char *kind, char *host, bool has_target, size_t size, bool to_device)
{
    double our_samples[SAMPLES], driver_samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        our_samples[i] = sample(host, size, to_device);
        driver_samples[i] = sample(NULL, size, to_device);
    }
    double ours = median(our_samples), drivers = median(driver_samples);
    const char *verdict = ours >= target_share * drivers ? "  met" : "  MISSED";
    printf("%-26s %-4s %5zu %9.2f %9.2f %5.0f%%%s\n", kind, to_device ? "to" : "from", size / MIB,
           ours, drivers, 100 * ours / drivers, has_target ? verdict : "");
}

/* A copy that is quick because it is wrong must not get a figure. */
static void check_copies(const char *kind, char *host)
{
    memset(host, kind[0], largest);
    update(host, largest, true);
    memset(host, 0, largest);
    update(host, largest, false);
    copy_with_driver(yardstick, device, largest);
    if (host[0] != kind[0] || host[largest - 1] != kind[0] || memcmp(host, yardstick, largest) != 0)
        errx(1, "%s: the bytes do not come back", kind);
}

static void measure(const char *kind, omp_allocator_handle_t allocator, bool has_target)
{
    char *host = omp_alloc(largest, allocator);
    if (!host) {
        printf("%-26s has no %zu MiB; see ulimit -l\n", kind, largest / MIB);
        return;
    }
    if (omp_target_associate_ptr(host, device, largest, 0, omp_get_default_device()) != 0)
        exit(1);
    check_copies(kind, host);
    for (size_t size = MIB; size <= largest; size *= 16) {
        print_row(kind, host, has_target, size, true);
        print_row(kind, host, has_target, size, false);
    }
    omp_target_disassociate_ptr(host, omp_get_default_device());
    omp_free(host, allocator);
}

/* A program without a region would have no image, and so no device. */
static bool has_gpu(void)
{
    bool is_on_gpu = false;
#pragma omp target map(from : is_on_gpu)
    is_on_gpu = !omp_is_initial_device();
    return is_on_gpu;
}

int main(int argc, char **argv)
{
    char *end = "";
    largest = argc > 1 ? strtoul(argv[1], &end, 10) : USUAL_LARGEST_MIB;
    if (argc > 2 || *end || largest < 1 || largest > 65536)
        errx(2, "usage: %s [LARGEST-MIB], from 1 to 65536", argv[0]);
    largest *= MIB;
    if (!has_gpu())
        errx(1, "there is no GPU for this program: `ompalloc info` says why");
    device = omp_target_alloc(largest, omp_get_default_device());
    yardstick = omp_alloc(largest, llvm_omp_target_host_mem_alloc);
    if (!device || !yardstick)
        errx(1, "the GPU has no %zu MiB", largest / MIB);
    start_driver(device);

    printf("# target update on %s, beside the driver from pinned memory\n"
           "# GB/s, the median of %d; the target for pinned memory is %.0f%%\n",
           omp_get_uid_from_device(omp_get_default_device()), SAMPLES, 100 * target_share);
    printf("%-26s %-4s %5s %9s %9s %6s\n", "host memory", "way", "MiB", "ompalloc", "driver",
           "share");
    omp_alloctrait_t pinned[] = {{omp_atk_pinned, omp_atv_true},
                                 {omp_atk_fallback, omp_atv_null_fb}};
    measure("llvm_omp_target_host_mem", llvm_omp_target_host_mem_alloc, true);
    measure("the pinned trait", omp_init_allocator(omp_default_mem_space, 2, pinned), true);
    measure("ordinary, so staged", omp_default_mem_alloc, false);
    return 0;
}
