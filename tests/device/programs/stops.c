/* Kernels that print, or that may have to stop. The argument names one. */
#undef NDEBUG
#include <assert.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 128 };
enum { PRINT, ONE_LOCK, CROSSED_LOCKS, STACK, ABORT_FB, STRAY, ASSERTION };

static const char *const names[] = {"print",    "one-lock", "crossed-locks", "stack",
                                    "abort-fb", "stray",    "assertion"};

#pragma omp begin declare target
static omp_lock_t locks[4];
void *volatile escaped;

static __attribute__((noinline)) void hold_a_large_frame(void)
{
    char frame[60000];
    escaped = &frame;
#pragma omp barrier
    escaped = NULL;
}

static void count_under(omp_lock_t *lock, volatile int *count)
{
    omp_set_lock(lock);
    *count = *count + 1;
    omp_unset_lock(lock);
}

/* Threads 0 and 64 hold locks that threads 65 and 1 want, so only lockstep makes a cycle. */
static void cross_locks(int own, int *counts)
{
    int warp = own / 64;
    if (own % 64 == 0)
        omp_set_lock(&locks[warp]);
#pragma omp barrier
    if (own % 64 < 2) {
        omp_set_lock(&locks[own % 64 ? 1 - warp : 2 + warp]);
        counts[own % 64 * 2 + warp]++;
        omp_unset_lock(&locks[own % 64 ? 1 - warp : 2 + warp]);
        if (own % 64 == 0)
            omp_unset_lock(&locks[warp]);
    }
}
#pragma omp end declare target

int main(int argc, char **argv)
{
    int which = 0, counts[4] = {0};
    while (argc == 2 && which < ASSERTION && strcmp(argv[1], names[which]) != 0)
        which++;
    omp_alloctrait_t traits[] = {{omp_atk_pool_size, 100}, {omp_atk_fallback, omp_atv_abort_fb}};
    omp_allocator_handle_t pool = omp_init_allocator(omp_default_mem_space, 2, traits);

#pragma omp target parallel num_threads(THREADS) map(counts)
    {
        int own = omp_get_thread_num();
#pragma omp for
        for (int i = 0; i < 4; i++)
            omp_init_lock(&locks[i]);
        if (which == PRINT) {
            printf("%d|%5.2f|%s|%.3s|%lld|%c|%#x|%%\n", own, own / 4.0,
                   own % 2 ? "odd" : "8 bytes.", "abcdef", -(1LL << 40), 'z', 255U);
        } else if (which == ONE_LOCK) {
            count_under(&locks[0], &counts[0]);
        } else if (which == CROSSED_LOCKS) {
            cross_locks(own, counts);
        } else if (which == STACK) {
            hold_a_large_frame();
        } else if (which == ABORT_FB) {
            escaped = omp_alloc(64, pool);
        } else if (which == STRAY) {
            *(volatile int *)(4096L * argc) = own;
        } else {
            assert(own != 77);
        }
    }
    printf("counted %d\n", counts[0] + counts[1] + counts[2] + counts[3]);
    return 0;
}
