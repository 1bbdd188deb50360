/* Copies that are wasted, and needed ones that look like them.
 *
 * A comment on a directive has the kind of waste that the report must find at that line, and the
 * number of copies. It must find nothing at any other line. */
#include <omp.h>
#include <stdlib.h>

enum { N = 32768, STEPS = 6 };

static double sum;

static double *new_array(void)
{
    static double arrays[12][N];
    static int count;
    for (int i = 0; i < N; i++)
        arrays[count][i] = i;
    return arrays[count++];
}

/* clang-format off */

static void waste(void)
{
    double *table = new_array(), *input = new_array(), *state = new_array();
    double *constants = new_array(), *spare = new_array();
#pragma omp target data map(to : table[0 : N])
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(sum)
        sum += table[step];
#pragma omp target update to(table[0 : N]) /* sent_again 6 */
    }
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(to : input[0 : N]) map(sum) /* mapped_again 5 */
        sum += input[step];
    }
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(state[0 : N]) /* round_trip 5 */
        state[0] += 1;
    }
#pragma omp target map(constants[0 : N], sum) /* fetched_unchanged 1 */
    sum += constants[1];
#pragma omp target enter data map(to : spare[0 : N]) /* unused 1 */
#pragma omp target exit data map(delete : spare[0 : N])
}

/* clang-format on */

static void need(void)
{
    double *changed = new_array(), *reset = new_array(), *restored = new_array();
    double *lent = new_array();
    for (int step = 0; step < STEPS; step++) {
        changed[12345] += 1;
#pragma omp target map(changed[0 : N])
        changed[23456] += 1;
    }
#pragma omp target data map(alloc : reset[0 : N])
    for (int step = 0; step < STEPS; step++) {
#pragma omp target update to(reset[0 : N])
#pragma omp target
        reset[777] += 1;
    }
#pragma omp target data map(restored[0 : N])
    restored[777] = -1;

    /* A library may use it through its address. */
#pragma omp target data map(to : lent[0 : N]) use_device_ptr(lent)
    omp_target_memcpy(&sum, lent, sizeof sum, 0, 0, omp_get_initial_device(), 0);
}

int main(void)
{
    waste();
    need();
    return 0;
}
