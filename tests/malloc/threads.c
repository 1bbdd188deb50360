/* malloc while threads start and end, and around a fork. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"
#include "support/blocks.h"
#include "support/case.h"
#include "support/process.h"

static pthread_key_t key;

/* It stores a new value each time, so the C library calls it again after ompalloc's destructor. */
static void allocate_at_exit(void *block)
{
    static __thread int round;
    free(block);
    block = touch(malloc(3000), 3000);
    CHECK(is_placed(block));
    if (++round < 3)
        pthread_setspecific(key, block);
    else
        free(block);
}

/* strerror leaves a block that the C library frees after all destructors. */
static void *leave_work_for_the_exit(void *block)
{
    pthread_setspecific(key, block);
    return strerror(-1) ? NULL : block;
}

CASE(threads_allocate_as_they_end, PLACING("default:pool_size=1M,fallback=null_fb"))
{
    CHECK(pthread_key_create(&key, allocate_at_exit) == 0);
    size_t before = resident_bytes();
    for (int i = 0; i < 600; i++)
        join_thread(start_thread(leave_work_for_the_exit, malloc(3000)));
    EXPECT_GROWTH_WITHIN(before, 2 * MIB);
    void *nearly_all = malloc(MIB - 32 * KIB);
    CHECK(nearly_all);
    free(nearly_all);
}

static atomic_bool is_done;

/* getdelim grows its buffer with the stream's lock held. fflush waits for that lock with the lock
 * of the list of streams held, and fork takes that one after its handlers have run. */
static void use_streams_and_fork(int self)
{
    static char text[200 * KIB];
    static FILE *stream;
    if (self == 0)
        CHECK((stream = fmemopen(memset(text, 'a', sizeof text), sizeof text, "r")));
    wait_for_threads();
    while (self == 1 && !atomic_load(&is_done)) {
        char *line = NULL;
        size_t size = 0;
        CHECK(stream && fseek(stream, 0, SEEK_SET) == 0);
        CHECK(getdelim(&line, &size, '\n', stream) == sizeof text && line[sizeof text - 1] == 'a');
        free(line);
    }
    while (self == 2 && !atomic_load(&is_done))
        CHECK(fflush(NULL) == 0);
    for (int i = 0, status; self == 0 && i < 100; i++) {
        IN_CHILD (status)
            CHECK(is_placed(strndup(text, sizeof text)));
        CHECK(status == 0);
    }
    atomic_store(&is_done, true);
}

CASE(a_fork_does_not_meet_the_c_librarys_locks, PLACING("high_bw"))
{
    alarm(30);
    run_threads(3, use_streams_and_fork);
}
