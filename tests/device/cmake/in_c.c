#include <omp.h>
#include <ompalloc.h>

int main(void)
{
    int on_device = 0, step = 2;
#pragma omp target teams distribute parallel for reduction(+ : on_device)
    for (int i = 0; i < 10; i++)
        on_device += step * !omp_is_initial_device();
    return on_device != 20 || oa_last_status() != OA_OK;
}
