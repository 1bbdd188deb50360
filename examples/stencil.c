/* Heat flow on a square plate, by Jacobi sweeps that are blocked in time: a thread copies a tile
 * and its halo into scratch memory, sweeps it several times while it is in the cache, and writes
 * the tile back. Each thread's scratch comes from a pool of its own, of just the size it needs.
 *
 * The program uses only omp.h:
 *
 *     gcc -O2 -fopenmp stencil.c -o stencil
 *     ./stencil [SIDE [PASSES]]
 *     ompalloc run ./stencil [SIDE [PASSES]]
 *
 * The checksum and the residual depend on neither the allocator nor the number of threads. */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILE = 64,
    SWEEPS = 4, /* in each pass; also the width of the halo, which loses one cell a sweep */
    PATCH = TILE + 2 * SWEEPS,
    PATCH_BYTES = sizeof(double) * PATCH * PATCH,
    POOL_BYTES = 2 * PATCH_BYTES,
    SCRATCH_ALIGNMENT = 64,
    GRID_ALIGNMENT = 4096,
    LARGEST_ARGUMENT = 32768
};

/* Rows top to bottom - 1 and columns left to right - 1. */
struct box {
    long top, bottom, left, right;
};

struct grants {
    long asked;
    long pooled;
    long aligned;
};

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "stencil: %s\n", message);
    exit(EXIT_FAILURE);
}

static long smaller(long first, long second)
{
    return first < second ? first : second;
}

static long larger(long first, long second)
{
    return first > second ? first : second;
}

/* The box, wider by the margin on each side, as far as it stays within [low, high). */
static struct box widen(struct box box, long margin, long low, long high)
{
    return (struct box){larger(box.top - margin, low), smaller(box.bottom + margin, high),
                        larger(box.left - margin, low), smaller(box.right + margin, high)};
}

static double neighbour_mean(const double *cell, long stride)
{
    return 0.25 * (cell[-stride] + cell[stride] + cell[-1] + cell[1]);
}

/* The plate's edge is fixed, so only its inner cells are swept. */
static void advance_tile(const double *from, double *to, long side, struct box tile, double *patch,
                         double *spare)
{
    struct box halo = widen(tile, SWEEPS, 0, side);
    for (long row = halo.top; row < halo.bottom; row++) {
        size_t bytes = (size_t)(halo.right - halo.left) * sizeof(double);
        memcpy(&patch[(row - halo.top) * PATCH], &from[row * side + halo.left], bytes);
        memcpy(&spare[(row - halo.top) * PATCH], &from[row * side + halo.left], bytes);
    }
    for (long margin = SWEEPS - 1; margin >= 0; margin--) {
        struct box valid = widen(tile, margin, 1, side - 1);
        for (long row = valid.top; row < valid.bottom; row++) {
            long start = (row - halo.top) * PATCH - halo.left;
#pragma omp simd
            for (long column = valid.left; column < valid.right; column++)
                spare[start + column] = neighbour_mean(&patch[start + column], PATCH);
        }
        double *swept = spare;
        spare = patch;
        patch = swept;
    }
    for (long row = tile.top; row < tile.bottom; row++)
        memcpy(&to[row * side + tile.left],
               &patch[(row - halo.top) * PATCH + tile.left - halo.left],
               (size_t)(tile.right - tile.left) * sizeof(double));
}

/* The pool has no fallback, so that a refusal can be counted before ordinary memory stands in. */
static double *take_scratch(omp_allocator_handle_t pool, struct grants *grants)
{
    double *scratch = omp_alloc(PATCH_BYTES, pool);
    grants->asked++;
    if (scratch) {
        grants->pooled++;
        grants->aligned += (uintptr_t)scratch % SCRATCH_ALIGNMENT == 0;
        return scratch;
    }
    scratch = omp_alloc(PATCH_BYTES, omp_default_mem_alloc);
    if (!scratch)
        fail("no memory for scratch");
    return scratch;
}

static void advance_plate(const double *from, double *to, long side, omp_allocator_handle_t pool,
                          struct grants *total)
{
#pragma omp parallel
    {
        struct grants grants = {0, 0, 0};
#pragma omp for collapse(2) schedule(static)
        for (long top = 0; top < side; top += TILE) {
            for (long left = 0; left < side; left += TILE) {
                struct box tile = {top, smaller(top + TILE, side), left,
                                   smaller(left + TILE, side)};
                double *patch = take_scratch(pool, &grants);
                double *spare = take_scratch(pool, &grants);
                advance_tile(from, to, side, tile, patch, spare);
                omp_free(spare, omp_null_allocator);
                omp_free(patch, omp_null_allocator);
            }
        }
#pragma omp critical
        {
            total->asked += grants.asked;
            total->pooled += grants.pooled;
            total->aligned += grants.aligned;
        }
    }
}

/* Cold, with a hot top edge. The threads that will sweep the rows touch them first. */
static double *new_plate(long side, omp_allocator_handle_t allocator)
{
    double *plate = omp_alloc((size_t)(side * side) * sizeof *plate, allocator);
    if (!plate)
        fail("no memory for the plate");
#pragma omp parallel for schedule(static)
    for (long row = 0; row < side; row++)
        for (long column = 0; column < side; column++)
            plate[row * side + column] = row == 0 ? 100 : 0;
    return plate;
}

/* On one thread, so that the order of the sum is fixed. */
static void print_solution(const double *plate, long side)
{
    double checksum = 0;
    double residual = 0;
    for (long row = 1; row < side - 1; row++) {
        for (long column = 1; column < side - 1; column++) {
            const double *cell = &plate[row * side + column];
            /* Never negative: the plate only warms. */
            double change = neighbour_mean(cell, side) - *cell;
            residual = change > residual ? change : residual;
            checksum += *cell;
        }
    }
    printf("checksum: %.17g\nresidual: %.17g\n", checksum, residual);
}

static long parse_argument(int argc, char **argv, int index, long otherwise)
{
    if (index >= argc)
        return otherwise;
    char *end = NULL;
    long value = strtol(argv[index], &end, 10);
    if (*end || value < 1 || value > LARGEST_ARGUMENT)
        fail("usage: stencil [SIDE [PASSES]], each from 1 to 32768");
    return value;
}

int main(int argc, char **argv)
{
    long side = parse_argument(argc, argv, 1, 1024);
    long passes = parse_argument(argc, argv, 2, 50);

    omp_alloctrait_t grid_traits[] = {{omp_atk_alignment, GRID_ALIGNMENT}};
    omp_alloctrait_t pool_traits[] = {{omp_atk_access, omp_atv_thread},
                                      {omp_atk_pool_size, POOL_BYTES},
                                      {omp_atk_alignment, SCRATCH_ALIGNMENT},
                                      {omp_atk_fallback, omp_atv_null_fb}};
    omp_allocator_handle_t grids = omp_init_allocator(omp_default_mem_space, 1, grid_traits);
    omp_allocator_handle_t pool = omp_init_allocator(omp_default_mem_space, 4, pool_traits);
    if (grids == omp_null_allocator || pool == omp_null_allocator)
        fail("the runtime refuses the allocators' traits");

    double *plate = new_plate(side, grids);
    double *next = new_plate(side, grids);
    struct grants grants = {0, 0, 0};
    double start = omp_get_wtime();
    for (long pass = 0; pass < passes; pass++) {
        advance_plate(plate, next, side, pool, &grants);
        double *advanced = next;
        next = plate;
        plate = advanced;
    }
    double seconds = omp_get_wtime() - start;

    printf("plate: %ld x %ld, %ld sweeps\n", side, side, passes * SWEEPS);
    printf("threads: %d\n", omp_get_max_threads());
    print_solution(plate, side);
    printf("time: %.3f s\n", seconds);
    printf("grids on a page boundary: %d of 2\n",
           ((uintptr_t)plate % GRID_ALIGNMENT == 0) + ((uintptr_t)next % GRID_ALIGNMENT == 0));
    printf("scratch granted by the pool: %ld of %ld\n", grants.pooled, grants.asked);
    printf("granted scratch aligned: %ld of %ld\n", grants.aligned, grants.pooled);

    omp_free(next, grids);
    omp_free(plate, grids);
    omp_destroy_allocator(pool);
    omp_destroy_allocator(grids);
    return EXIT_SUCCESS;
}
