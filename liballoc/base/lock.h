/* The mutex of every layer, and the order in which mutexes may nest. It spins briefly before it
 * sleeps, since most holders stay for less than a microsecond. */
#ifndef OA_BASE_LOCK_H
#define OA_BASE_LOCK_H

#include <pthread.h>
#include <stdbool.h>

#include "base/assert.h"
#include "base/bits.h"

/* A thread may wait for a lock only if all that it holds come earlier in this list. Debug builds
 * check that. */
enum oa_lock_rank {
    OA_RANK_TOPOLOGY,
    OA_RANK_PLAN,
    OA_RANK_PRECEDENCE,
    OA_RANK_STREAM_CACHE,
    OA_RANK_PENDING_BLOCKS,
    OA_RANK_SNAPSHOT,
    OA_RANK_PLACEMENTS,
    OA_RANK_BACKENDS,
    OA_RANK_SPACES,
    OA_RANK_HANDLES,
    OA_RANK_THREAD_CACHES,
    OA_RANK_PAGE_HEAP_LIST,
    OA_RANK_PAGE_HEAP,
    OA_RANK_REGIONS,
    OA_RANK_DRIVER,
    OA_RANK_METADATA
};

typedef struct {
    pthread_mutex_t mutex;
    enum oa_lock_rank rank;
} oa_mutex;

#define OA_MUTEX(rank) {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, rank}

/* By the calling thread. Only the functions in this file change it. */
extern OA_HIDDEN OA_THREAD_LOCAL unsigned oa_locks_held;

/* A bit for each rank that the calling thread holds. Only debug builds keep it. */
extern OA_HIDDEN OA_THREAD_LOCAL unsigned oa_ranks_held;

static inline void oa_mutex_init(oa_mutex *mutex, enum oa_lock_rank rank)
{
    *mutex = (oa_mutex)OA_MUTEX(rank);
}

/* If so, a malloc or a signal handler has come into the middle of ompalloc's work. */
static inline bool oa_holds_locks(void)
{
    return oa_locks_held != 0;
}

/* For OA_ASSERT. */
static inline bool oa_holds(enum oa_lock_rank rank)
{
    return oa_ranks_held >> rank & 1;
}

/* These two are also for what excludes other threads without a mutex. */
static inline void oa_note_locked(enum oa_lock_rank rank)
{
    oa_locks_held++;
    if (OA_DEBUG)
        oa_ranks_held |= 1U << rank;
}

static inline void oa_note_unlocked(enum oa_lock_rank rank)
{
    oa_locks_held--;
    if (OA_DEBUG)
        oa_ranks_held &= ~(1U << rank);
}

/* A lock is counted before it is taken and until it has been given up, so that a signal handler
 * never finds it held and not counted. */
static inline void oa_lock(oa_mutex *mutex)
{
    OA_ASSERT(oa_ranks_held >> mutex->rank == 0);
    oa_note_locked(mutex->rank);
    pthread_mutex_lock(&mutex->mutex);
}

/* Before a fork, one thread takes all the locks of a rank, always in the same order. */
static inline void oa_lock_for_fork(oa_mutex *mutex)
{
    OA_ASSERT(oa_ranks_held >> mutex->rank <= 1);
    oa_note_locked(mutex->rank);
    pthread_mutex_lock(&mutex->mutex);
}

static inline bool oa_try_lock(oa_mutex *mutex)
{
    oa_locks_held++;
    bool is_taken = pthread_mutex_trylock(&mutex->mutex) == 0;
    if (is_taken)
        oa_note_locked(mutex->rank);
    oa_locks_held--;
    return is_taken;
}

static inline void oa_unlock(oa_mutex *mutex)
{
    enum oa_lock_rank rank = mutex->rank;
    pthread_mutex_unlock(&mutex->mutex);
    oa_note_unlocked(rank);
}

/* oa_lock_for_fork before a fork and oa_unlock after it. Each module applies it to all its locks.
 */
typedef void oa_lock_action(oa_mutex *mutex);

#endif
