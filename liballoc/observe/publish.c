#include "observe/publish.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/output.h"
#include "heap/thread.h"
#include "observe/claim.h"
#include "observe/destination.h"
#include "observe/misses.h"
#include "observe/stack.h"
#include "observe/survey.h"
#include "observe/thread_stats.h"

enum { MOST_VARIABLES = 32, PATIENCE_IN_MILLISECONDS = 30000 };

static bool is_requested;
static char command[PATH_MAX];

/* Sequentially consistent: they are rare, and signal handlers use them. */
static atomic_bool has_begun;
static _Atomic enum { RUNNING, PUBLISHING, PUBLISHED } stage;

/* ---- The command ---- */

/* Looks beside the library first, so that a build tree and a moved prefix use their own. */
static void find_command(void)
{
    static const char *const folders[] = {"../tools", LIBDIR_TO_BINDIR};
    struct oa_module self;
    char *end = oa_module_around((uintptr_t)command, &self) ? strrchr(self.path, '/') : NULL;
    for (size_t i = 0; end && i < OA_COUNT(folders); i++) {
        (void)snprintf(command, sizeof command, "%.*s/%s/ompalloc", (int)(end - self.path),
                       self.path, folders[i]);
        if (access(command, X_OK) == 0)
            return;
    }
    (void)snprintf(command, sizeof command, "%s/ompalloc", BINDIR);
}

/* What decides the meaning of memory spaces, and no preloaded library. */
static void choose_variables(char *chosen[static MOST_VARIABLES + 1])
{
    static const char *const prefixes[] = {"LD_LIBRARY_PATH=", "HWLOC_", "MEMKIND_",
                                           "ASAN_OPTIONS="};
    size_t count = 0;
    for (char **variable = environ; variable && *variable; variable++)
        for (size_t i = 0; i < OA_COUNT(prefixes) && count < MOST_VARIABLES; i++)
            if (strncmp(*variable, prefixes[i], strlen(prefixes[i])) == 0)
                chosen[count++] = *variable;
    chosen[count] = NULL;
}

/* Gives zero or an error number. The command speaks for itself once it runs. */
static int run_command(int file, bool *succeeded)
{
    char option[32], *variables[MOST_VARIABLES + 1];
    (void)snprintf(option, sizeof option, "--snapshot=%d", file);
    choose_variables(variables);
    pid_t child;
    int status = 0, error = posix_spawn(&child, command, NULL, NULL,
                                        (char *[]){command, "report", option, NULL}, variables);
    /* It fails, after the child has ended, where the program ignores SIGCHLD or reaps children. */
    while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *succeeded = error == 0 && status == 0;
    return error;
}

/* A thread that is interrupted inside ompalloc may hold any lock, and then takes none. */
static int copy_snapshot(int signal, int only_problem)
{
    bool may_lock = !oa_holds_locks() && !oa_thread_is_busy();
    struct oa_snapshot *snapshot = oa_snapshot;
    if (may_lock)
        oa_lock(&oa_snapshot_lock);
    for (uint32_t i = 0; may_lock && only_problem < 0 && i < snapshot->allocator_count; i++) {
        struct oa_stats *stats = &snapshot->allocators[i];
        oa_survey_if_at_peak(stats, oa_stats_level(stats).live);
        oa_misses_count_live(stats, false);
    }
    oa_thread_stats_settle();
    (void)snprintf(snapshot->program, sizeof snapshot->program, "%s",
                   program_invocation_short_name);
    snapshot->process = getpid();
    snapshot->signal = signal;
    snapshot->only_problem = only_problem;
    int file = memfd_create("ompalloc-snapshot", 0), error = errno;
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

static bool hand_over(int signal, int only_problem)
{
    bool succeeded = false;
    int saved_errno = errno, cancellation = oa_cancellation_pause();
    int file = copy_snapshot(signal, only_problem);
    int error = file < 0 ? errno : run_command(file, &succeeded);
    if (error != 0 && only_problem < 0)
        oa_warn("no report: cannot %s %s: %s", file < 0 ? "make a file in memory for" : "run",
                command, oa_output_error_text(error));
    if (file >= 0)
        close(file);
    oa_cancellation_resume(cancellation);
    errno = saved_errno;
    return succeeded;
}

bool oa_publish_problem(int index)
{
    return hand_over(0, index);
}

/* ---- Endings ---- */

void oa_publish_report(int signal)
{
    if (!is_requested || !atomic_load(&has_begun))
        return;
    __typeof__(+stage) expected = RUNNING;
    if (atomic_compare_exchange_strong(&stage, &expected, PUBLISHING)) {
        /* A signal that ended the process now would cut the report short. */
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        hand_over(signal, -1);
        oa_claim_release();
        atomic_store(&stage, PUBLISHED);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    for (int i = 0; i < PATIENCE_IN_MILLISECONDS && atomic_load(&stage) != PUBLISHED; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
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
                                  SIGFPE, SIGSEGV, SIGTERM, SIGXCPU};
    struct sigaction action = {.sa_handler = at_signal, .sa_flags = SA_RESTART}, current;
    for (size_t i = 0; i < OA_COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
}

/* A program that the user named, and that neither allocated nor ran others, is told so. */
static void at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    struct rusage children;
    if (oa_destination_is_first() && getrusage(RUSAGE_CHILDREN, &children) == 0 &&
        children.ru_minflt == 0)
        oa_publish_begin();
    if (atomic_load(&has_begun))
        (void)fflush(stdout);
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
    find_command();
    oa_stacks_prepare();
    if (!is_requested)
        return;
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
