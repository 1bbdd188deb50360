// Constructors and destructors of a GPU's globals, and a kernel without a runtime. The suite reads
// the order from the output.
#include <cstdio>
#include <omp.h>

#pragma omp begin declare target
struct Witness {
    int number;

    explicit Witness(int given) : number(given)
    {
        if (!omp_is_initial_device())
            printf("+%d ", number);
    }

    ~Witness()
    {
        if (!omp_is_initial_device())
            printf("-%d ", number);
    }
};

Witness first(1), second(2), last(3);

__attribute__((constructor(200))) void before_all()
{
    if (!omp_is_initial_device())
        printf("+0 ");
}

__attribute__((destructor(200))) void after_all()
{
    if (!omp_is_initial_device())
        printf("-0 ");
}
#pragma omp end declare target

int main()
{
    int threads = 0;
#pragma omp target
    printf("%d%d%d ", first.number, second.number, last.number);
#pragma omp target teams ompx_bare num_teams(2, 3) thread_limit(4, 1, 5) map(threads)
    __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);
    return threads == 2 * 3 * 4 * 5 ? 0 : 1;
}
