/* A little of all that calls a GPU's driver, for a suite to make each call fail in turn. It ends
 * with status 0 only if every result is right. A routine that fails is tried once more. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#define RETRIED(has_worked) ((has_worked) || (has_worked))

enum { BYTES = 80 * 1024 };

#pragma omp begin declare target
int declared = 1;

__attribute__((constructor)) static void construct(void)
{
    declared += !omp_is_initial_device();
}
#pragma omp end declare target

static char bytes[BYTES];

static int use_routines(int last)
{
    int host = omp_get_initial_device();
    char *first, *second;
    return RETRIED(first = omp_target_alloc(BYTES, 0)) &&
           RETRIED(second = omp_target_alloc(BYTES, last)) &&
           RETRIED(omp_target_memset(first, 7, BYTES, 0)) &&
           RETRIED(omp_target_memcpy(second, first, BYTES, 0, 0, last, 0) == 0) &&
           RETRIED(omp_target_memcpy(bytes, second, BYTES, 0, 0, host, last) == 0) &&
           bytes[0] == 7 && memcmp(bytes, bytes + 1, BYTES - 1) == 0;
}

int main(void)
{
    int sum = 0;
    if (omp_get_num_devices() > 0 && !use_routines(omp_get_num_devices() - 1))
        return 1;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(2) reduction(+ : sum)
    for (int i = 0; i < 4; i++)
        sum += declared + bytes[i];
    return sum == (omp_get_num_devices() > 0 ? 4 * (2 + 7) : 4) ? 0 : 2;
}
