#include "machine/turn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cancellation.h"
#include "machine/system.h"

enum { PATIENCE_SECONDS = 5, FIRST_NAP_NANOSECONDS = 50000, LONGEST_NAP_NANOSECONDS = 2000000 };

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

struct holders {
    char file[64]; /* as /proc/locks names it */
    size_t resident_pages;
};

/* A holder's line is "1: FLOCK  ADVISORY  WRITE PID FILE 0 EOF". */
static void add_holder(const char *line, void *context)
{
    struct holders *holders = context;
    const char *pid = strstr(line, holders->file);
    char path[64], sizes[128];
    if (!pid)
        return;
    while (pid > line && pid[-1] != ' ')
        pid--;
    (void)snprintf(path, sizeof path, "/proc/%zu/statm", oa_number_after(pid, ""));
    if (oa_read_file(path, sizes, sizeof sizes))
        holders->resident_pages += oa_number_after(sizes, " ");
}

static size_t resident_in_holders(int file)
{
    struct holders holders = {0};
    struct stat status;
    if (fstat(file, &status) != 0)
        return 0;
    (void)snprintf(holders.file, sizeof holders.file, " %02x:%02x:%lu ", major(status.st_dev),
                   minor(status.st_dev), (unsigned long)status.st_ino);
    oa_read_lines("/proc/locks", add_holder, &holders);
    return holders.resident_pages * oa_page_size();
}

static bool is_busy(struct oa_turn *turn, bool alone)
{
    turn->is_held = flock(turn->file, (alone ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0;
    return !turn->is_held && errno == EWOULDBLOCK;
}

/* False if the holder seems stuck. */
static bool wait_for(struct oa_turn *turn, bool alone)
{
    /* Most waits are short, so the first look at the holders comes late. */
    time_t deadline = seconds_now();
    struct timespec nap = {.tv_nsec = FIRST_NAP_NANOSECONDS};
    size_t before = SIZE_MAX;
    do {
        if (seconds_now() > deadline) {
            size_t now = resident_in_holders(turn->file);
            if (oa_max(now, before) - oa_min(now, before) < OA_MIB)
                return false;
            before = now;
            deadline = seconds_now() + PATIENCE_SECONDS;
        }
        nanosleep(&nap, NULL);
        nap.tv_nsec = (long)oa_min(2 * (size_t)nap.tv_nsec, LONGEST_NAP_NANOSECONDS);
    } while (is_busy(turn, alone));
    return true;
}

struct oa_turn oa_turn_begin(bool alone)
{
    /* A holder that is stuck costs each process one wait. Relaxed: it guards no data. */
    static atomic_bool was_stuck[2];
    int cancellation = oa_cancellation_pause();
    struct oa_turn turn = {.file = open("/proc/meminfo", O_RDONLY | O_CLOEXEC)};
    bool is_stuck =
        turn.file >= 0 && is_busy(&turn, alone) &&
        (atomic_load_explicit(&was_stuck[alone], memory_order_relaxed) || !wait_for(&turn, alone));
    atomic_store_explicit(&was_stuck[alone], is_stuck, memory_order_relaxed);
    oa_cancellation_resume(cancellation);
    return turn;
}

void oa_turn_end(struct oa_turn turn)
{
    if (turn.file < 0)
        return;
    int cancellation = oa_cancellation_pause();
    /* Closing would not do, since a child that was forked meanwhile has the file open too. */
    flock(turn.file, LOCK_UN);
    close(turn.file);
    oa_cancellation_resume(cancellation);
}
