#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../command.h"
#include "../report/leftovers.h"
#include "../report/saved.h"
#include "../report/values.h"
#include "observe/launch.h"

/* ---- The program ---- */

static pid_t child;

static void pass_on(int number, siginfo_t *info, void *unused)
{
    (void)unused;
    /* The terminal signals the program too. */
    if (info->si_code != SI_KERNEL)
        kill(child, number);
}

static int run_program(const struct run_settings *settings, char **arguments)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    sighandler_t of_children = signal(SIGCHLD, SIG_DFL);
    if ((child = fork()) == 0) {
        (void)signal(SIGCHLD, of_children);
        sigprocmask(SIG_SETMASK, &before, NULL);
        _exit(setenv("OMPALLOC_TUNING", "1", 1) == 0 ? become_program(settings, arguments)
                                                     : EXIT_OWN_FAULT);
    }
    if (child < 0) {
        oa_warn("tune: cannot start a process: %s", strerror(errno));
        return EXIT_OWN_FAULT;
    }
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < OA_COUNT(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    int status = 0;
    waitpid(child, &status, 0);
    for (size_t i = 0; i < OA_COUNT(numbers); i++)
        (void)signal(numbers[i], SIG_IGN);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* ---- The folder ---- */

struct path {
    char text[PATH_MAX + 64];
};

static struct path marker(const char *folder, const char *state)
{
    struct path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%d.%s", folder, oa_launch_rank(), state);
    return path;
}

/* The caller frees FILES. */
static size_t list_files(const char *folder, const char *ending, glob_t *files)
{
    char pattern[2 * sizeof(struct path)], *end = pattern;
    for (; *folder != '\0'; *end++ = *folder++)
        if (strchr("*?[\\", *folder))
            *end++ = '\\';
    (void)snprintf(end, 16, "/*%s", ending);
    *files = (glob_t){0};
    return glob(pattern, 0, NULL, files) == 0 ? files->gl_pathc : 0;
}

static size_t count_files(const char *folder, const char *ending)
{
    glob_t files;
    size_t count = list_files(folder, ending, &files);
    globfree(&files);
    return count;
}

/* A job that was killed may have left the folder behind. */
static bool enter_folder(char folder[static PATH_MAX], const char *plan)
{
    char job[32];
    oa_launch_job(job, sizeof job);
    if (oa_launch_rank() < 0)
        (void)snprintf(folder, PATH_MAX, "%s.tuning-XXXXXX", plan);
    else
        (void)snprintf(folder, PATH_MAX, "%s.tuning-%s", plan, job);
    bool is_there = oa_launch_rank() < 0 ? mkdtemp(folder) != NULL
                                         : mkdir(folder, 0777) == 0 || errno == EEXIST;
    int file = is_there ? creat(marker(folder, "running").text, 0666) : -1;
    if (file < 0) {
        oa_warn("tune: cannot write in '%s': %s", folder, strerror(errno));
        return false;
    }
    close(file);
    unlink(marker(folder, "done").text);
    return true;
}

/* Of the ranks that find all done, the one that renames the folder has it. */
static bool is_last_to_leave(const char *folder, struct path *taken)
{
    (void)rename(marker(folder, "running").text, marker(folder, "done").text);
    (void)snprintf(taken->text, sizeof taken->text, "%s.%d", folder, (int)getpid());
    size_t ranks = oa_launch_rank() >= 0 ? oa_max((size_t)oa_launch_size(), 1) : 1;
    /* The other ranks may be late. Or they never come, as when this is a shell that srun has
     * started. */
    for (int tenths = 0; tenths < 30; tenths++) {
        size_t done = count_files(folder, ".done");
        if (done == 0 || done >= ranks || count_files(folder, ".running") > 0)
            break;
        usleep(100000);
    }
    return count_files(folder, ".running") == 0 && rename(folder, taken->text) == 0;
}

static json_t *collect_reports(const char *folder, bool has_run)
{
    glob_t files;
    int count = (int)list_files(folder, ".json", &files);
    json_t *report = NULL;
    if (count > 0) {
        char **paths = allocate_or_exit((size_t)count * sizeof *paths);
        memcpy((void *)paths, (void *)files.gl_pathv, (size_t)count * sizeof *paths);
        report = merge_saved_files("tune", paths, drop_leftovers(paths, count));
        free((void *)paths);
    } else if (has_run) {
        oa_warn("tune: no process has left a measurement, so there is no plan");
    }
    globfree(&files);
    for (size_t i = list_files(folder, "", &files); i-- > 0;)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    rmdir(folder);
    return report;
}

struct trial run_trial(const char *plan, struct run_settings *settings, char **arguments)
{
    static char folder[PATH_MAX];
    static struct path report, taken;
    if (!enter_folder(folder, plan))
        return (struct trial){.status = EXIT_OWN_FAULT};
    (void)snprintf(report.text, sizeof report.text, "%s/part.json", folder);
    settings->watching.report = report.text;
    struct trial trial = {.status = run_program(settings, arguments)};
    trial.is_last = is_last_to_leave(folder, &taken);
    if (trial.is_last)
        trial.report = collect_reports(taken.text, trial.status < EXIT_OWN_FAULT ||
                                                       trial.status > EXIT_NOT_FOUND);
    return trial;
}
