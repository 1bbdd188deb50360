/* Runs rounds on pinned threads for a fixed time, so that a slow library costs no more of it. */
#include "calls.h"

#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_PER_MILLISECOND = 1000000, FEWEST_ROUNDS = 3, CACHE_LINE_PAIR = 128 };

struct runner {
    _Alignas(CACHE_LINE_PAIR) struct thread thread;
    round_function *prepare;
    round_function *round;
    pthread_barrier_t *ready;
    pthread_t id;
    int cpu;
    double operations_per_nanosecond;
};

static double now(const struct job *job)
{
    struct timespec time;
    clock_gettime(job->cpu_time ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double run_for(struct runner *runner, double nanoseconds)
{
    double start = now(runner->thread.job);
    double elapsed = 0;
    size_t operations = 0;
    for (size_t rounds = 0; elapsed < nanoseconds || rounds < FEWEST_ROUNDS; rounds++) {
        size_t done = runner->round(&runner->thread);
        if (done == 0)
            break;
        operations += done;
        elapsed = now(runner->thread.job) - start;
    }
    return (double)operations / elapsed;
}

static void *run_thread(void *argument)
{
    struct runner *runner = argument;
    const struct job *job = runner->thread.job;

    /* A runtime may set a thread's affinity when it first meets it, so that comes first. */
    release(job->interface, job->handle, allocate(job->interface, job->handle, job->smallest));
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(runner->cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        fail("cannot pin a thread to its CPU");
    if (runner->prepare)
        runner->prepare(&runner->thread);
    pthread_barrier_wait(runner->ready);

    double length = (double)job->milliseconds * NANOSECONDS_PER_MILLISECOND;
    if (runner->round == consume_round) {
        while (consume_round(&runner->thread) > 0)
            continue;
        return NULL;
    }
    run_for(runner, (double)job->warm_up * NANOSECONDS_PER_MILLISECOND);
    runner->operations_per_nanosecond = run_for(runner, length);
    close_queue();
    return NULL;
}

double time_rounds(const struct job *job, round_function *prepare, round_function *round)
{
    /* A producer comes with a consumer, and sets the pace of both. */
    size_t timed = round == produce_round ? 1 : job->threads;
    size_t count = round == produce_round ? 2 : job->threads;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || (size_t)CPU_COUNT(&allowed) < count)
        unavailable("needs a CPU for each thread");

    pthread_barrier_t ready;
    pthread_barrier_init(&ready, NULL, (unsigned)count);
    struct runner *runners = map_array(count, sizeof *runners);
    /* From the last CPU down, because the first tends to take the interrupts. */
    int cpu = CPU_SETSIZE;
    for (size_t index = 0; index < count; index++) {
        do
            cpu--;
        while (!CPU_ISSET(cpu, &allowed));
        runners[index] =
            (struct runner){.thread = {job, index + 1, map_array(job->live, sizeof(char *))},
                            .prepare = prepare,
                            .round = index < timed ? round : consume_round,
                            .ready = &ready,
                            .cpu = cpu};
    }

    /* The main thread takes part, as in an OpenMP team; some allocators treat it differently. */
    for (size_t index = 1; index < count; index++)
        if (pthread_create(&runners[index].id, NULL, run_thread, &runners[index]) != 0)
            fail("cannot start a thread");
    run_thread(&runners[0]);
    double throughput = runners[0].operations_per_nanosecond;
    for (size_t index = 1; index < count; index++) {
        pthread_join(runners[index].id, NULL);
        throughput += runners[index].operations_per_nanosecond;
    }
    return (double)timed / throughput;
}

double time_start(const struct job *job)
{
    char *arguments[] = {"worker", "once", NULL};
    if (job->cpu_time)
        unavailable("a thread's CPU time leaves out the processes that it starts");
    double start = now(job);
    size_t runs = 0;
    for (; now(job) - start < (double)job->milliseconds * NANOSECONDS_PER_MILLISECOND; runs++) {
        pid_t child = 0;
        int status = 0;
        if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) != 0 ||
            waitpid(child, &status, 0) != child || status != 0)
            fail("the program did not run");
    }
    return (now(job) - start) / NANOSECONDS_PER_MILLISECOND / (double)runs;
}
