/* Seeded random sizes and slots, the same for every library. */
#ifndef BENCH_DRAWS_H
#define BENCH_DRAWS_H

#include "calls.h"

/* What a loop needs, copied to locals so that a call does not force it to be read again. */
struct loop {
    uintptr_t handle;
    uint64_t random;
    size_t smallest;
    size_t size_count;
};

INLINE struct loop begin_loop(const struct thread *thread)
{
    const struct job *job = thread->job;
    return (struct loop){job->handle, thread->random, job->smallest,
                         job->largest - job->smallest + 1};
}

/* Knuth's linear congruential generator; its high bits are scaled to [0, limit) with no division.
 */
INLINE size_t draw(struct loop *loop, size_t limit)
{
    loop->random = loop->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return ((loop->random >> 32) * limit) >> 32;
}

INLINE size_t draw_size(struct loop *loop)
{
    return loop->smallest + draw(loop, loop->size_count);
}

#endif
