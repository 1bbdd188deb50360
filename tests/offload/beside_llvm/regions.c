/* Uses a device in the ways that reach libomptarget by different paths. As a library, it has only
 * the first function. */
#include <omp.h>

struct list {
    int count, *values;
};
#pragma omp declare mapper(struct list list) map(list, list.values[0 : list.count])

/* Zero if all of it ran on a device. It may be called twice. */
int use_a_device(void)
{
    int device = omp_get_default_device(), values[2] = {1, 2}, on_host = 0, got = 0;
    int *buffer = omp_target_alloc(sizeof *buffer, device);
    /* LLVM 19 leaves what a mapper has mapped, so each call has its own. */
    static struct list lists[2];
    static int elements[2][2] = {{1, 2}, {1, 2}}, calls;
    struct list *list = &lists[calls];
    *list = (struct list){2, elements[calls++]};
#pragma omp target map(to : on_host) map(list[0 : 1]) is_device_ptr(buffer)
    on_host = *buffer = list->values[1];
#pragma omp target enter data map(to : values) nowait depend(out : values)
#pragma omp target nowait depend(inout : values)
    values[0] += values[1];
#pragma omp taskwait
    int was_present = omp_target_is_present(values, device) && values[0] == 1;
#pragma omp target exit data map(from : values)
    omp_target_memcpy(&got, buffer, sizeof got, 0, 0, 4, device);
    omp_target_free(buffer, device);
    return on_host || !was_present || got != 2 || values[0] != 3;
}

#ifndef LIBRARY
int main(void)
{
    return use_a_device() || omp_get_num_devices() != 4;
}
#endif
