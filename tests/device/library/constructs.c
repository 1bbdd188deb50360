/* copyprivate, regions with many variables, a device's name, and the routines of <ompx.h>. With an
 * argument, a kernel prints and calls exit. */
#undef NDEBUG
#include <assert.h>
#include <omp.h>
#include <ompx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 70, TEAMS = 3 };

static void copyprivate_reaches_every_thread(void)
{
    int right = 0;
#pragma omp target teams num_teams(TEAMS) reduction(+ : right)
#pragma omp parallel num_threads(THREADS) reduction(+ : right)
    {
        int number = -1, team = omp_get_team_num();
        double table[300] = {0};
        for (int round = 0; round < 2; round++) {
#pragma omp single copyprivate(number, table)
            {
                number = 10 * team + round;
                table[0] = table[299] = number + 0.5;
            }
            right += number == 10 * team + round && table[0] + table[299] == 2 * number + 1;
        }
    }
    assert(right == 2 * TEAMS * THREADS);
}

#define TEN(each, n)                                                                               \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)        \
        each(n##8) each(n##9)
#define FIFTY(each, n)                                                                             \
    TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4)
#define ALL(each) FIFTY(each, 1) FIFTY(each, 2) FIFTY(each, 3)
#define DECLARE(n) int field##n[1] = {n};
#define MIX(n) mixed = mixed * 3 + field##n[0];

/* The second region's workers get their variables from the thread that runs the serial code. */
static void a_region_takes_150_variables(void)
{
    ALL(DECLARE)
    unsigned mixed = 0, seen[2] = {0};
#pragma omp target parallel num_threads(2) map(seen) firstprivate(mixed)
    {
        ALL(MIX)
        if (omp_get_thread_num() == 1)
            seen[0] = mixed;
    }
#pragma omp target map(seen)
    {
        free(malloc(seen[0] % 8));
#pragma omp parallel num_threads(2) firstprivate(mixed)
        {
            ALL(MIX)
            if (omp_get_thread_num() == 1)
                seen[1] = mixed;
        }
    }
    ALL(MIX)
    assert(seen[0] == mixed && seen[1] == mixed);
}

static void a_kernel_knows_its_devices_name(int device)
{
    char name[64] = "";
    int number = -1, other = 0;
#pragma omp target device(device) map(name, number, other)
    {
        strncpy(name, omp_get_uid_from_device(omp_get_device_num()), sizeof name - 1);
        number = omp_get_device_from_uid(name);
        other = omp_get_device_from_uid(name + 1);
    }
    assert(strcmp(name, omp_get_uid_from_device(device)) == 0);
    assert(number == device && other == omp_invalid_device);
}

static void a_bare_kernel_has_three_dimensions(void)
{
    enum { BLOCK = 8 * 4 * 2, GRID = 2 * 3 * 2 };
    int places[GRID][BLOCK] = {0}, mirrored[GRID][BLOCK] = {0};
#pragma omp target teams ompx_bare num_teams(2, 3, 2) thread_limit(8, 4, 2) map(places, mirrored)
    {
        int thread = 0, block = 0;
        for (int i = ompx_dim_z; i >= ompx_dim_x; i--) {
            thread = thread * ompx_block_dim(i) + ompx_thread_id(i);
            block = block * ompx_grid_dim(i) + ompx_block_id(i);
        }
        places[block][thread] = block * BLOCK + thread;
        ompx_sync_block_acq_rel();
        mirrored[block][thread] = places[block][BLOCK - 1 - thread];
    }
    for (int i = 0; i < GRID * BLOCK; i++)
        assert(mirrored[i / BLOCK][BLOCK - 1 - i % BLOCK] == i);
}

static void lanes_vote_and_shuffle(void)
{
    int right[64] = {0};
#pragma omp target teams ompx_bare num_teams(1) thread_limit(64) map(right)
    {
        int own = ompx_thread_id_x(), source = own % 16 < 13 ? own + 3 : own;
        uint64_t all = UINT64_MAX >> (64 - __warpSize());
        right[own] = ompx_ballot_sync(all, own % 4 == 1) == (all & 0x2222222222222222);
        right[own] += ompx_shfl_down_sync_i(all, own, 3, 16) == source;
        right[own] += ompx_shfl_down_sync_l(all, own * 0x100000001, 3, 16) == source * 0x100000001;
        right[own] += ompx_shfl_down_sync_f(all, (float)own / 4, 3, 16) == (float)source / 4;
        right[own] += ompx_shfl_down_sync_d(all, own / 3.0, 3, 16) == source / 3.0;
    }
    for (int i = 0; i < 64; i++)
        assert(right[i] == 5);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
#pragma omp target
        {
            puts("100% done");
            exit(argc + 5);
        }
    }
    copyprivate_reaches_every_thread();
    a_region_takes_150_variables();
    a_kernel_knows_its_devices_name(omp_get_num_devices() - 1);
    a_bare_kernel_has_three_dimensions();
    lanes_vote_and_shuffle();
    return 0;
}
