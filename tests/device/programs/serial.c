/* A team's serial code takes a block from ALLOCATE, and its threads fill it. This is a program of
 * its own, since only a kernel that has the runtime's functions to itself tempts the optimiser to
 * have all threads run that code. */
#include <omp.h>
#include <stdlib.h>

#ifndef ALLOCATE
#define ALLOCATE(size) malloc(size)
#endif

enum { TEAMS = 2, COUNT = 100 };

int main(void)
{
    int sums[TEAMS] = {0};
#pragma omp target teams num_teams(TEAMS) map(sums)
    {
        int *cells = ALLOCATE(COUNT * sizeof *cells);
#pragma omp parallel for
        for (int i = 0; i < COUNT; i++)
            cells[i] = i + omp_get_team_num();
        for (int i = 0; i < COUNT; i++)
            sums[omp_get_team_num()] += cells[i];
        free(cells);
    }
    return sums[0] != COUNT * (COUNT - 1) / 2 || sums[1] != sums[0] + COUNT;
}
