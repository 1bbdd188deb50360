#include "observe/publish.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/output.h"
#include "heap/thread.h"
#include "observe/claim.h"
#include "observe/command.h"
#include "observe/destination.h"
#include "observe/misses.h"
#include "observe/phases.h"
#include "observe/stack.h"
#include "observe/survey.h"
#include "observe/thread_stats.h"

enum { PATIENCE_IN_MILLISECONDS = 30000 };

static bool is_requested;
static pid_t first_process; /* the one that loaded the library, and is no forked child */

/* Sequentially consistent: they are rare, and signal handlers use them. */
static atomic_bool has_begun;
static _Atomic enum { RUNNING, PUBLISHING, PUBLISHED } stage;

/* ---- Handing over ---- */

static bool may_take_locks(void)
{
    return !oa_holds_locks() && !oa_thread_is_busy();
}

/* A thread that is interrupted inside ompalloc may hold any lock, and then takes none. */
static int copy_snapshot(enum oa_ending ending, int signal, int only_problem)
{
    bool may_lock = may_take_locks();
    struct oa_snapshot *snapshot = oa_snapshot;
    if (may_lock)
        oa_lock(&oa_snapshot_lock);
    for (uint32_t i = 0; may_lock && only_problem < 0 && i < snapshot->allocator_count; i++) {
        struct oa_stats *stats = &snapshot->allocators[i];
        oa_survey_if_at_peak(stats, oa_stats_level(stats).live);
        oa_misses_count_live(stats, false);
    }
    oa_phases_note_crest();
    oa_thread_stats_settle();
    (void)snprintf(snapshot->program, sizeof snapshot->program, "%s",
                   program_invocation_short_name);
    snapshot->process = getpid();
    snapshot->ending = ending;
    snapshot->signal = signal;
    snapshot->only_problem = only_problem;
    int file = oa_command_file(sizeof *snapshot), error = errno;
    if (file >= 0 && !oa_snapshot_write(file)) {
        error = errno;
        close(file);
        file = -1;
    }
    if (may_lock)
        oa_unlock(&oa_snapshot_lock);
    errno = error;
    return file;
}

static bool hand_over(enum oa_ending ending, int signal, int only_problem)
{
    bool succeeded = false;
    int saved_errno = errno, cancellation = oa_cancellation_pause();
    int file = copy_snapshot(ending, signal, only_problem);
    int error = file < 0 ? errno : oa_command_run("report", "--snapshot", file, &succeeded);
    if (error != 0 && only_problem < 0)
        oa_warn("no report: cannot %s %s: %s", file < 0 ? "make a file in memory for" : "run",
                oa_command_path(), oa_output_error_text(error));
    if (file >= 0)
        close(file);
    oa_cancellation_resume(cancellation);
    errno = saved_errno;
    return succeeded;
}

bool oa_publish_problem(int index)
{
    return hand_over(OA_STILL_RUNNING, 0, index);
}

/* ---- Endings ---- */

/* Does nothing after the last report. False while another thread is at it. */
static bool try_to_publish(enum oa_ending ending, int signal)
{
    /* A signal that ended the process now would cut the report short. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    __typeof__(+stage) expected = RUNNING;
    if (atomic_compare_exchange_strong(&stage, &expected, PUBLISHING)) {
        hand_over(ending, signal, -1);
        if (ending != OA_STILL_RUNNING)
            oa_claim_release();
        atomic_store(&stage, ending == OA_STILL_RUNNING ? RUNNING : PUBLISHED);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return expected != PUBLISHING;
}

static void publish_last(enum oa_ending ending, int signal)
{
    for (int i = 0; i < PATIENCE_IN_MILLISECONDS && atomic_load(&has_begun); i++) {
        if (try_to_publish(ending, signal))
            return;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void oa_publish_report(int signal)
{
    publish_last(signal != 0 ? OA_ENDED_BY_SIGNAL : OA_ENDED_BY_EXIT, signal);
}

/* A child of vfork shares these variables with its parent. */
void oa_publish_abruptly(void)
{
    if (getpid() == first_process)
        publish_last(OA_ENDED_ABRUPTLY, 0);
}

bool oa_publish_so_far(void)
{
    return !atomic_load(&has_begun) || (may_take_locks() && try_to_publish(OA_STILL_RUNNING, 0));
}

/* The C library's timer_create is not safe in a signal handler. */
static void raise_again_soon(int number)
{
    static _Atomic int timer = -1;
    static _Atomic pid_t owner;
    int made;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    if (atomic_exchange(&owner, getpid()) != getpid())
        timer = syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &made) == 0 ? made : -1;
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_nsec = 2000000}, NULL);
}

static void at_request(int number)
{
    int before = errno;
    if (!oa_publish_so_far())
        raise_again_soon(number);
    errno = before;
}

static void at_signal(int number)
{
    /* A later handler that calls the one before it would not have called the default. */
    struct sigaction current;
    if (sigaction(number, NULL, &current) != 0 || current.sa_handler != at_signal)
        return;
    oa_publish_report(number);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* Only those that would end the process as things stand. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT,  SIGILL,  SIGABRT, SIGBUS,
                                  SIGFPE, SIGSEGV, SIGTERM, SIGXCPU, SIGUSR2};
    struct sigaction action = {.sa_flags = SA_RESTART}, current;
    for (size_t i = 0; i < OA_COUNT(numbers); i++) {
        action.sa_handler = numbers[i] == SIGUSR2 ? at_request : at_signal;
        if (sigaction(numbers[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
    }
}

/* A program that the user named, and that neither allocated nor ran others, is told so. */
static void at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    struct rusage children;
    if (oa_destination_is_first() && getrusage(RUSAGE_CHILDREN, &children) == 0 &&
        children.ru_minflt == 0)
        oa_publish_begin();
    if (atomic_load(&has_begun)) {
        (void)fflush(stdout);
        if (may_take_locks() && getpid() == first_process)
            oa_modules_enter_static_arrays();
    }
    oa_publish_report(0);
}

/* ---- Beginnings ---- */

void oa_publish_request(struct oa_text setting)
{
    is_requested = true;
    oa_destination_set(setting);
}

bool oa_publish_is_requested(void)
{
    return is_requested;
}

void oa_publish_prepare(void)
{
    if (!is_requested && !oa_snapshot->checked)
        return;
    oa_command_prepare();
    oa_unwind_prepare();
    if (!is_requested)
        return;
    first_process = getpid();
    oa_modules_enter_static_arrays();
    oa_destination_share_run();
    /* Registered this early, it runs after the destructors of all libraries, which may yet free. */
    if (on_exit(at_exit, NULL) != 0)
        oa_warn("no report: there is no memory for an exit handler");
}

void oa_publish_begin(void)
{
    if (!is_requested || atomic_load(&has_begun) || atomic_exchange(&has_begun, true))
        return;
    int saved_errno = errno, cancellation = oa_cancellation_pause();
    oa_destination_claim();
    catch_signals();
    oa_cancellation_resume(cancellation);
    errno = saved_errno;
}

void oa_publish_after_fork(void)
{
    atomic_store(&has_begun, false);
    atomic_store(&stage, RUNNING);
    oa_destination_after_fork();
}
