/* What a sampler could disturb: system calls, signals, timers, masks, fork and exec. It prints
 * nothing unless something is amiss, with or without ompalloc. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "user_time.h"

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

enum { CELLS = 1 << 15 };
static volatile long *cells;
static volatile sig_atomic_t counts[NSIG];

static void fail(const char *condition)
{
    (void)fprintf(stderr, "not so: %s\n", condition);
    exit(1);
}

static void compute(int milliseconds)
{
    for (double end = user_time() + milliseconds / 1000.0; user_time() < end;)
        for (int i = 0; i < CELLS; i++)
            cells[i]++;
}

static void count(int number)
{
    counts[number]++;
}

static void *wait_in_calls(void *unused)
{
    for (int i = 0; i < 100; i++) {
        REQUIRE(poll(NULL, 0, 1) == 0);
        REQUIRE(nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL) == 0);
    }
    return unused;
}

static void calls_are_not_interrupted(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, wait_in_calls, NULL) == 0);
    for (int i = 0; i < 50; i++) {
        compute(2);
        REQUIRE(poll(NULL, 0, 1) == 0);
    }
    REQUIRE(pthread_join(thread, NULL) == 0);
}

static void handlers_get_only_their_own(void)
{
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        REQUIRE(signal(number, count) == SIG_DFL);
    REQUIRE(signal(SIGVTALRM, count) == SIG_DFL);
    REQUIRE(setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL) == 0);
    while (counts[SIGVTALRM] == 0)
        compute(50);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        REQUIRE(raise(number) == 0 && counts[number] == 1);
        REQUIRE(signal(number, SIG_DFL) == count);
    }
    compute(50);
}

static void *is_all_blocked(void *unused)
{
    sigset_t mask;
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        REQUIRE(sigismember(&mask, number));
    return unused;
}

static void nothing_waits_behind_a_mask(void)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    REQUIRE(sigprocmask(SIG_BLOCK, &all, &before) == 0);
    REQUIRE(pthread_create(&thread, NULL, is_all_blocked, NULL) == 0 &&
            pthread_join(thread, NULL) == 0);
    compute(100);
    REQUIRE(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
    REQUIRE(sigprocmask(SIG_SETMASK, &before, NULL) == 0);
}

static void children_run(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        compute(30);
        execlp("true", "true", (char *)NULL);
    }
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    cells = calloc(CELLS, sizeof *cells);
    REQUIRE(cells);
    calls_are_not_interrupted();
    handlers_get_only_their_own();
    nothing_waits_behind_a_mask();
    children_run();
    free((void *)cells);
}
