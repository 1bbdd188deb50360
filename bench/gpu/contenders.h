/* The ways to get GPU memory that are compared. Any failure ends the program with its cause. */
#ifndef BENCH_GPU_CONTENDERS_H
#define BENCH_GPU_CONTENDERS_H

#include <ompalloc.h>
#include <stdbool.h>

struct contender {
    void *(*allocate)(size_t size);
    void (*release)(void *block);
    size_t (*reserved)(void); /* NULL if it does not tell */
    void (*trim)(void);
};

/* All but the first need CUDA. `busy` queues work on each block, and waits for the stream only
 * after a thousand of them. */
extern const struct contender ours, ours_ordered, ours_busy, synchronous, asynchronous;

void start_contenders(enum oa_gpu_driver driver);
bool has_async_pair(void);

enum host_memory { OF_DRIVER, OF_PINNED_SPACE, OF_PINNED_TRAIT };

/* The seconds for one copy to the GPU and one back, or zero if the memory cannot be had. */
double time_copies(enum host_memory memory, size_t size);

double now(void);
_Noreturn void give_up(const char *what, const char *why);

#endif
