/* One kernel. It uses the part of the runtime that REDUCES, ALLOCATOR, SHARES, LOCKS or PRINTS asks
 * for, and an ALLOCATOR of `handle` is known only at run time. BESIDE_PLAIN adds a second kernel
 * that uses none, and BESIDE_NESTING one with nested regions. */
#include <omp.h>
#include <stdio.h>

#pragma omp begin declare target
void *volatile escaped;

static inline void let_a_variable_escape(void)
{
    int variable;
    escaped = &variable;
    escaped = NULL;
}
#pragma omp end declare target

int main(int argc, char **argv)
{
    double values[1000] = {0}, sum = 0;
    omp_allocator_handle_t handle = (omp_allocator_handle_t)argv[0][0];
    (void)handle;
#if REDUCES
#pragma omp target teams distribute parallel for map(values) reduction(+ : sum)
#else
#pragma omp target teams distribute parallel for map(values)
#endif
    for (int i = 0; i < argc; i++) {
        values[i] += 2 * values[i];
#if REDUCES
        sum += values[i];
#elif defined(ALLOCATOR)
        escaped = omp_alloc(i, ALLOCATOR);
        omp_free(escaped, ALLOCATOR);
#elif SHARES
        let_a_variable_escape();
#elif LOCKS
#pragma omp critical
        values[0]++;
#elif PRINTS
        if (values[i] < 0)
            printf("%d\n", i);
#endif
    }
#if BESIDE_PLAIN
#pragma omp target teams distribute parallel for map(values)
    for (int i = 0; i < argc; i++)
        values[i] += 2 * values[i];
#endif
#if BESIDE_NESTING
#pragma omp target parallel map(values)
#pragma omp parallel
    {
        let_a_variable_escape();
#pragma omp parallel for
        for (int i = 0; i < argc; i++)
            values[i] = argc;
    }
#endif
    return sum > 0;
}
