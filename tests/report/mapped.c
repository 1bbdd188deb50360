/* Variables with known traffic to and from a device. */
#include <stdlib.h>

enum { COUNT = 1 << 17, STEPS = 10 };

int main(void)
{
    double *shuttled = calloc(COUNT, sizeof *shuttled); /* SHUTTLED */
    static int resident[1000];
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(tofrom : shuttled[0 : COUNT])
        shuttled[step]++;
    }
#pragma omp target data map(to : resident)
    {
        for (int step = 0; step < STEPS; step++) {
#pragma omp target
            resident[step]++;
        }
#pragma omp target update from(resident)
    }
    free(shuttled);
    return 0;
}
