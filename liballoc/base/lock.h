/* The mutex of every layer. It spins briefly before it sleeps, since most holders stay for less
 * than a microsecond. allocator/process.c lists the order in which locks are taken. */
#ifndef OA_BASE_LOCK_H
#define OA_BASE_LOCK_H

#include <pthread.h>
#include <stdbool.h>

#include "base/bits.h"

typedef pthread_mutex_t oa_mutex;

#define OA_MUTEX_INITIALIZER PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP

/* By the calling thread. While there are any, a malloc must not be served by ompalloc. */
extern OA_HIDDEN OA_THREAD_LOCAL unsigned oa_locks_held;

static inline void oa_mutex_init(oa_mutex *mutex)
{
    *mutex = (oa_mutex)OA_MUTEX_INITIALIZER;
}

static inline void oa_lock(oa_mutex *mutex)
{
    pthread_mutex_lock(mutex);
    oa_locks_held++;
}

static inline bool oa_lock_until(oa_mutex *mutex, const struct timespec *deadline)
{
    bool locked = pthread_mutex_timedlock(mutex, deadline) == 0;
    oa_locks_held += locked;
    return locked;
}

static inline bool oa_try_lock(oa_mutex *mutex)
{
    bool is_taken = pthread_mutex_trylock(mutex) == 0;
    oa_locks_held += is_taken;
    return is_taken;
}

static inline void oa_unlock(oa_mutex *mutex)
{
    oa_locks_held--;
    pthread_mutex_unlock(mutex);
}

/* These go around calls such as open, read and write, at which pthread_cancel would end a thread
 * with its locks held and its work half done. Like malloc, no allocator is a cancellation point. */
static inline int oa_cancellation_pause(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static inline void oa_cancellation_resume(int before)
{
    pthread_setcancelstate(before, NULL);
}

/* oa_lock before a fork and oa_unlock after it. Each module applies it to all its locks. */
typedef void oa_lock_action(oa_mutex *mutex);

#endif
