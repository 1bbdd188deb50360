/* An MPI and OpenMP program that knows nothing of ompalloc. The first argument says what it does.
 */
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static int rank;

/* Each line is one write, so that those of the ranks cannot mix. */
static void print_binding(const char *when)
{
    cpu_set_t cpus;
    char list[8 * CPU_SETSIZE] = "";
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        abort();
    for (int cpu = 0, length = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            length += snprintf(list + length, sizeof list - length, " %d", cpu);
    dprintf(STDOUT_FILENO, "%d %s:%s\n", rank, when, list);
}

/* Rank N holds N + 1 MiB. A placed block has ompalloc look at the machine. */
static void allocate(void)
{
    size_t size = (size_t)(rank + 1) * MIB;
    print_binding("before");
    char *block = omp_alloc(size, omp_large_cap_mem_alloc);
    if (!block)
        abort();
    memset(block, rank + 1, size);
    MPI_Bcast(block, MIB, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (block[MIB - 1] != 1)
        abort();
    print_binding("after");
    omp_free(block, omp_large_cap_mem_alloc);
}

static void wait_for_signal(const sigset_t *signals)
{
    int number;
    alarm(60);
    MPI_Barrier(MPI_COMM_WORLD);
    dprintf(STDOUT_FILENO, "%d waits\n", rank);
    sigwait(signals, &number);
    dprintf(STDOUT_FILENO, "%d got SIG%s\n", rank, sigabbrev_np(number));
}

int main(int argc, char **argv)
{
    /* Before MPI starts threads, which inherit the mask. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *task = argc > 1 ? argv[1] : "";
    if (strcmp(task, "allocate") == 0)
        allocate();
    else if (strcmp(task, "wait") == 0)
        wait_for_signal(&signals);
    for (int i = 2; i < argc; i++)
        dprintf(STDOUT_FILENO, "%d %d <%s>\n", rank, i - 1, argv[i]);
    MPI_Finalize();
    return strcmp(task, "fail") == 0 && rank == 1 ? 42 : 0;
}
