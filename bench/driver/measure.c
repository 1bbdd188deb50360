#include "measure.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 30, MAX_WORDS = 32, EXIT_NOT_STARTED = 127 };

static void format_preload(char *text, const struct peer *peer)
{
    snprintf(text, COMMAND_SIZE, "%s%s%s", peer->library, peer->behind ? ":" : "",
             peer->behind ? peer->behind : "");
}

static void format_arguments(char *text, const struct worker *worker, const struct series *series)
{
    snprintf(text, COMMAND_SIZE, "%s milliseconds=%s %s %s", series->peer->arguments,
             worker->milliseconds, series->arguments ? series->arguments : "", worker->settings);
}

void print_command(const struct worker *worker, const struct series *series)
{
    char preload[COMMAND_SIZE];
    char arguments[COMMAND_SIZE];
    format_preload(preload, series->peer);
    format_arguments(arguments, worker, series);
    printf("LD_PRELOAD=%s %s %s\n", preload, worker->path, arguments);
}

static _Noreturn void become_worker(const struct worker *worker, const struct series *series)
{
    char preload[COMMAND_SIZE];
    char arguments[COMMAND_SIZE];
    format_preload(preload, series->peer);
    format_arguments(arguments, worker, series);

    char *words[MAX_WORDS + 1] = {(char *)worker->path};
    char *rest = NULL;
    size_t count = 1;
    for (char *word = strtok_r(arguments, " ", &rest); word && count < MAX_WORDS;
         word = strtok_r(NULL, " ", &rest))
        words[count++] = word;

    /* The loader complains of a missing library, which a probe reports in its own words. */
    int sink = series->arguments ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (sink >= 0)
        dup2(sink, STDERR_FILENO);
    setenv("LD_PRELOAD", preload, 1);
    unsetenv("OMP_ALLOCATOR");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The alarm outlasts the exec. It allows for ten times the length of a sample. */
    alarm(HANG_SECONDS + (unsigned)(strtoul(worker->milliseconds, NULL, 10) / 100));
    execv(worker->path, words);
    _exit(EXIT_NOT_STARTED);
}

static void add_sample(struct series *series, double value)
{
    size_t place = series->count++;
    for (; place > 0 && series->samples[place - 1] > value; place--)
        series->samples[place] = series->samples[place - 1];
    series->samples[place] = value;
}

static void read_answer(FILE *answer, struct series *series)
{
    char line[PATH_MAX];
    while (fgets(line, sizeof line, answer)) {
        char *text = strchr(line, ' ');
        char *end = strchr(line, '\n');
        if (!text || !end)
            continue;
        *end = '\0';
        *text++ = '\0';
        if (strcmp(line, "library") == 0)
            snprintf(series->library, sizeof series->library, "%s", text);
        series->exact |= strcmp(line, "exact") == 0;
        if ((strcmp(line, "value") == 0 || strcmp(line, "exact") == 0) &&
            series->count < MAX_REPETITIONS)
            add_sample(series, strtod(text, NULL));
        if (strcmp(line, "unavailable") == 0)
            series->failure = "n/a";
        if (strcmp(line, "unavailable") == 0 || strcmp(line, "note") == 0)
            snprintf(series->note, sizeof series->note, "%s", text);
    }
}

static bool is_same_library(const char *wanted, const char *served)
{
    if (!strchr(wanted, '/'))
        return strcmp(wanted, basename(served)) == 0;
    struct stat first;
    struct stat second;
    return stat(wanted, &first) == 0 && stat(served, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void judge_run(struct series *series, int status)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        series->failure = "hung";
    } else if (WIFSIGNALED(status)) {
        series->failure = "crashed";
        snprintf(series->note, sizeof series->note, "%s", strsignal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) != 0) {
        series->failure = "failed";
        if (!series->note[0])
            snprintf(series->note, sizeof series->note, "exit status %d", WEXITSTATUS(status));
    } else if (!is_same_library(series->peer->library, series->library)) {
        series->failure = "refused";
        snprintf(series->note, sizeof series->note, "the calls went to %.120s",
                 series->library[0] ? series->library : "no library");
    }
}

static _Noreturn void give_up(const char *what)
{
    perror(what);
    exit(EXIT_FAILURE);
}

static void run_worker(const struct worker *worker, struct series *series)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        give_up("pipe");
    fflush(stdout);
    pid_t child = fork();
    if (child < 0)
        give_up("fork");
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        become_worker(worker, series);
    }
    close(ends[1]);
    FILE *answer = fdopen(ends[0], "r");
    if (!answer)
        give_up("fdopen");
    series->library[0] = '\0';
    read_answer(answer, series);
    fclose(answer);
    int status = 0;
    if (waitpid(child, &status, 0) < 0)
        give_up("waitpid");
    judge_run(series, status);
}

void measure(const struct worker *worker, struct series *series)
{
    if (!series->peer || series->failure || series->exact)
        return;
    size_t before = series->count;
    run_worker(worker, series);
    if (!series->failure && series->count == before)
        series->failure = "silent";
}

bool probe(const struct worker *worker, struct series *series)
{
    run_worker(worker, series);
    return !series->failure;
}

bool has_value(const struct series *series)
{
    return series->count > 0 && !series->failure;
}

double median(const struct series *series)
{
    return (series->samples[(series->count - 1) / 2] + series->samples[series->count / 2]) / 2;
}
