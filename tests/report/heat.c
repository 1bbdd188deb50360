/* A heat equation whose two grids do not both fit in the test VM's high-bandwidth memory. */
#include <omp.h>
#include <stdio.h>

enum { ROWS = 2560, COLUMNS = 4096, STEPS = 2 };

int main(void)
{
    size_t size = sizeof(double[ROWS][COLUMNS]);
    double (*now)[COLUMNS] = omp_calloc(1, size, omp_high_bw_mem_alloc);
    double (*next)[COLUMNS] = omp_calloc(1, size, omp_high_bw_mem_alloc); /* HOT */
    now[ROWS / 2][COLUMNS / 2] = 16;
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
        for (int i = 1; i < ROWS - 1; i++)
            for (int j = 1; j < COLUMNS - 1; j++)
                next[i][j] = (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]) / 4;
        double (*before)[COLUMNS] = now;
        now = next;
        next = before;
    }
    printf("%g\n", now[ROWS / 2][COLUMNS / 2]);
    omp_free(now, omp_high_bw_mem_alloc);
    omp_free(next, omp_high_bw_mem_alloc);
    return 0;
}
