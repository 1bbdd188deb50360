#include "machine/turn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cancellation.h"

enum { PATIENCE_SECONDS = 5, FIRST_NAP_NANOSECONDS = 50000, LONGEST_NAP_NANOSECONDS = 2000000 };

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

int oa_turn_begin(bool alone)
{
    /* A holder that is stuck costs each process one wait. Relaxed: it guards no data. */
    static atomic_bool is_stuck[2];
    int cancellation = oa_cancellation_pause();
    int file = open("/proc/meminfo", O_RDONLY | O_CLOEXEC);
    time_t deadline = seconds_now() + PATIENCE_SECONDS;
    struct timespec nap = {.tv_nsec = FIRST_NAP_NANOSECONDS};
    bool is_busy;
    while ((is_busy = file >= 0 && flock(file, (alone ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0 &&
                      errno == EWOULDBLOCK) &&
           !atomic_load_explicit(&is_stuck[alone], memory_order_relaxed) &&
           seconds_now() <= deadline) {
        nanosleep(&nap, NULL);
        nap.tv_nsec = (long)oa_min(2 * (size_t)nap.tv_nsec, LONGEST_NAP_NANOSECONDS);
    }
    atomic_store_explicit(&is_stuck[alone], is_busy, memory_order_relaxed);
    oa_cancellation_resume(cancellation);
    return file;
}

void oa_turn_end(int turn)
{
    if (turn < 0)
        return;
    int cancellation = oa_cancellation_pause();
    /* Closing would not do, since a child that was forked meanwhile has the file open too. */
    flock(turn, LOCK_UN);
    close(turn);
    oa_cancellation_resume(cancellation);
}
