// C++ as programs write it, in kernels.
#undef NDEBUG
#include <cassert>
#include <omp.h>

namespace
{

enum { THREADS = 70 };

__attribute__((noinline)) void add_to(long &total, int weight)
{
#pragma omp task in_reduction(+ : total)
    total += weight;
}

// Its group hides the region's reduction, so the sum is there when the group ends.
__attribute__((noinline)) void add_at_once(long &total)
{
#pragma omp taskgroup task_reduction(+ : total)
    {
#pragma omp taskgroup
        add_to(total, 1000);
        add_to(total, 1000);
    }
    assert(total == 2000);
}

void tasks_reduce_into_their_threads_copy()
{
    long total = 0;
#pragma omp target map(total)
    {
        long *original = &total;
#pragma omp parallel num_threads(THREADS) reduction(task, + : total)
        {
            if (omp_get_thread_num() == 7)
                add_at_once(*original);
#pragma omp taskgroup
            add_to(*original, 1);
            add_to(*original, 2);
            assert(total == 3);
        }
    }
    assert(total == 2000 + THREADS * 3);
}

} // namespace

int main()
{
    tasks_reduce_into_their_threads_copy();
}
