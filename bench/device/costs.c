/* One kernel. It uses the part of the runtime that REDUCES, ALLOCATOR or SHARES asks for.
 * BESIDE_NESTING adds a second, with nested regions. */
#include <omp.h>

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
    (void)argv;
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
#endif
    }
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
