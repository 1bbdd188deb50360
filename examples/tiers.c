/* Keeps the array that every step sweeps in high-bandwidth memory, and the snapshots that are
 * written once in the largest memory. Only omp.h is used:
 *
 *     gcc -O2 -g -fopenmp tiers.c -o tiers
 *     ompalloc run ./tiers [MIB]
 *
 * When the hot array does not fit, it goes to default memory, and ompalloc says so. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SNAPSHOTS = 2, STEPS = 5 };

int main(int argc, char **argv)
{
    long mib = argc > 1 ? strtol(argv[1], NULL, 10) : 4;
    if (mib < 1 || mib > 1L << 30) {
        fputs("usage: tiers [MIB]\n", stderr);
        return EXIT_FAILURE;
    }
    size_t bytes = (size_t)mib << 20, count = bytes / sizeof(double);
    double *hot = omp_calloc(count, sizeof *hot, omp_high_bw_mem_alloc);
    double *snapshots = omp_alloc(SNAPSHOTS * bytes, omp_large_cap_mem_alloc);
    if (!hot || !snapshots) {
        fputs("tiers: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }

    for (size_t snapshot = 0; snapshot < SNAPSHOTS; snapshot++) {
        for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
            for (size_t i = 0; i < count; i++)
                hot[i] += 1;
        }
        memcpy(snapshots + snapshot * count, hot, bytes);
    }

    double last = snapshots[SNAPSHOTS * count - 1];
    printf("%d snapshots of %ld MiB; the last value is %g\n", SNAPSHOTS, mib, last);
    omp_free(snapshots, omp_large_cap_mem_alloc);
    omp_free(hot, omp_high_bw_mem_alloc);
    return last == SNAPSHOTS * STEPS ? EXIT_SUCCESS : EXIT_FAILURE;
}
