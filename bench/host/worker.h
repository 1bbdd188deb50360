/* One sample of one workload, on whichever library is preloaded. */
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum interface { INTERFACE_OMP, INTERFACE_MALLOC, INTERFACE_MEMALIGN, INTERFACE_MEMKIND };

struct job {
    /* The command line's settings, which the worker's usage text explains. */
    size_t milliseconds, warm_up, threads, live, smallest, largest;
    size_t null, high_bw, alignment, nearest, pool_size, pinned, allocators, report;
    size_t cpu_time, instructions, stores;

    enum interface interface;
    uintptr_t handle;   /* an OpenMP allocator, a memkind kind or memalign's alignment */
    uintptr_t *handles; /* all of job->allocators */
};

struct thread {
    const struct job *job;
    uint64_t random; /* seeded with the number of the thread */
    char **slots;    /* job->live of them */
};

/* Does a short stretch of work and returns the number of operations in it. */
typedef size_t round_function(struct thread *thread);

/* worker.c: answers that end the process */
_Noreturn void fail(const char *reason);
_Noreturn void unavailable(const char *reason);

/* setup.c */
void choose_allocator(struct job *job);
uintptr_t create_allocator(const struct job *job);
void check_pinned(const struct job *job);

/* counting.c: instructions or stores per operation, by running ARGUMENTS again under callgrind */
double count_events(const struct job *job, char **arguments);
bool is_being_counted(void);
double run_counted_rounds(const struct job *job, round_function *prepare, round_function *round);

/* timing.c: nanoseconds per operation and thread. prepare may be NULL. */
double time_rounds(const struct job *job, round_function *prepare, round_function *round);
double time_start(const struct job *job); /* milliseconds */

/* rounds.c */
round_function fill_slots, pair_round, churn_round, calloc_round, batch_round, realloc_round,
    scratch_round, tree_round, string_round, fill_first_bytes, first_byte_round, cycle_round,
    create_round, produce_round, consume_round;
void close_queue(void);

/* footprint.c */
size_t read_kibibytes(const char *path, const char *key);
double bytes_per_block(const struct job *job);
double mebibytes_after_phases(const struct job *job);
double mebibytes_of_unused_allocators(const struct job *job);

/* Zeroed memory for the worker's own use, which does not disturb the heap under test. */
void *map_array(size_t count, size_t size);

#endif
