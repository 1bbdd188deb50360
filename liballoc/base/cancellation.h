/* Keeping pthread_cancel out of the library. */
#ifndef OA_BASE_CANCELLATION_H
#define OA_BASE_CANCELLATION_H

#include <pthread.h>
#include <stddef.h>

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

#endif
