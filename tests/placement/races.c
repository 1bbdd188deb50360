/* Requests that compete for the last memory get a block or a refusal, and one of them gets a
 * block. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jobs.h"
#include "placed.h"

struct race {
    pthread_barrier_t barrier;
    _Atomic int winners;
};

/* The racers keep what they get until all have had their answer. */
static int count_winning_processes(int count, handle allocator, size_t size)
{
    struct race *race =
        mmap(NULL, sizeof *race, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t shared;
    CHECK(race != MAP_FAILED && pthread_barrierattr_init(&shared) == 0);
    CHECK(pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED) == 0);
    CHECK(pthread_barrier_init(&race->barrier, &shared, (unsigned)count) == 0);
    for (int i = 0; i < count; i++) {
        if (fork() != 0)
            continue;
        pthread_barrier_wait(&race->barrier);
        race->winners += omp_alloc(size, allocator) != NULL;
        pthread_barrier_wait(&race->barrier);
        _exit(0);
    }
    for (int i = 0, status; i < count; i++)
        CHECK(wait(&status) > 0 && status == 0);
    CHECK(take_messages() > 0);
    return race->winners;
}

CASE(one_of_two_processes_wins_a_node, .launcher = "numactl --cpunodebind=0")
{
    handle fast = strict_hbm();
    CHECK(grants(fast, 1));
    for (int round = 0; round < 2; round++)
        CHECK(count_winning_processes(2, fast, 80 * MIB) == 1);
}

static void confine_to_100_mib(void)
{
    join_job("100M");
}

CASE(ranks_near_a_cgroups_limit_are_not_killed, .prepare = confine_to_100_mib)
{
    CHECK(count_winning_processes(12, MAKE_IN(omp_large_cap_mem_space, OR_NULL), 32 * MIB) == 2);
}

static _Atomic int pinned_blocks;

static void ask_for_pinned_memory(int self)
{
    handle pinned = MAKE(PINNED, OR_NULL);
    move_to_socket(self % 2);
    wait_for_threads();
    pinned_blocks += omp_alloc(36 * MIB, pinned) != NULL;
}

CASE(nor_are_threads_that_pin, .prepare = confine_to_100_mib)
{
    run_threads(8, ask_for_pinned_memory);
    CHECK(pinned_blocks == 2);
    EXPECT_MESSAGE("cgroup");
}

/* Thread 0 plays another rank that has the turn, and is slow to fault its block in. */
static void wait_for_a_slow_rank(int self)
{
    if (self == 0)
        CHECK(flock(open("/proc/meminfo", O_RDONLY), LOCK_EX) == 0);
    wait_for_threads();
    if (self != 0) {
        pinned_blocks += omp_alloc(8 * MIB, MAKE(PINNED, OR_NULL)) != NULL;
        return;
    }
    for (int second = 0; second < 8; second++) {
        occupy(DRAM(0), 4 * MIB);
        sleep(1);
        CHECK(pinned_blocks == 0);
    }
}

CASE(a_request_waits_for_a_slow_rank_but_not_for_a_stopped_one)
{
    run_threads(2, wait_for_a_slow_rank);
    CHECK(pinned_blocks == 1);
}

CASE(a_refusal_at_the_lock_limit_faults_nothing_in, .prepare = forbid_huge_pages)
{
    const handle pinned[] = {MAKE(PINNED, OR_NULL),
                             MAKE_IN(omp_high_bw_mem_space, PINNED, OR_NULL)};
    CHECK(grants(pinned[0], 1) && grants(pinned[1], 1));
    limit_locked_memory(16 * MIB);
    long before = page_faults();
    CHECK(!grants(pinned[0], 20 * MIB) && !grants(pinned[1], 20 * MIB));
    CHECK(page_faults() - before < 100);
    EXPECT_MESSAGE("ulimit -l");
}
