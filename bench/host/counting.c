/* Instructions and stores per operation, which no CPU changes. Many virtual machines have no
 * hardware counters, so callgrind counts them. */
#include "calls.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 8, MAX_WORDS = 64 };

static const char being_counted[] = "BENCH_BEING_COUNTED";

bool is_being_counted(void)
{
    return getenv(being_counted) != NULL;
}

static size_t run_rounds(round_function *round, struct thread *thread)
{
    size_t operations = 0;
    for (size_t index = 0; index < ROUNDS; index++)
        operations += round(thread);
    return operations;
}

/* callgrind counts inside this function only, and finds it by its name. */
__attribute__((noinline)) static size_t counted_part(round_function *round, struct thread *thread)
{
    return run_rounds(round, thread);
}

/* Gives the number of operations that were counted. */
double run_counted_rounds(const struct job *job, round_function *prepare, round_function *round)
{
    if (round == produce_round)
        unavailable("only the work of one thread can be counted");
    struct thread thread = {job, 1, map_array(job->live, sizeof(char *))};
    if (prepare)
        prepare(&thread);
    run_rounds(round, &thread);
    return (double)counted_part(round, &thread);
}

static FILE *scratch_file(void)
{
    FILE *file = fdopen(memfd_create("bench", 0), "r");
    if (!file)
        fail("cannot make a file for callgrind");
    return file;
}

static void run_callgrind(const char *self, char **arguments, FILE *answer, FILE *profile)
{
    char output[64];
    snprintf(output, sizeof output, "--callgrind-out-file=/proc/self/fd/%d", fileno(profile));
    char *words[MAX_WORDS] = {"valgrind",
                              "--tool=callgrind",
                              "--log-file=/dev/null",
                              "--cache-sim=yes",
                              "--toggle-collect=counted_part*",
                              "--compress-strings=no",
                              output,
                              (char *)self};
    size_t count = 0;
    while (words[count])
        count++;
    while (*++arguments && count + 1 < MAX_WORDS)
        words[count++] = *arguments;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(answer), STDOUT_FILENO);
    /* hwloc, which some peers load, complains of Valgrind. */
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    setenv(being_counted, "1", 1);
    pid_t child = 0;
    int status = 0;
    if (posix_spawnp(&child, words[0], &actions, NULL, words, environ) != 0)
        unavailable("needs valgrind");
    posix_spawn_file_actions_destroy(&actions);
    if (waitpid(child, &status, 0) != child || status != 0)
        fail("the worker did not run under callgrind");
}

/* Adds up one column of the costs that lie outside the worker. A line of costs gives a position,
 * then instructions, loads and stores. The one after "calls=" repeats the callee's. */
static double sum_costs(FILE *profile, const char *self, int column)
{
    double sum = 0;
    bool outside = false, repeats = false;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, profile)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "ob=", strlen("ob=")) == 0)
            outside = strcmp(line + strlen("ob="), self) != 0;
        char *field = strchr(line, ' ');
        if (outside && !repeats && field && strspn(line, "0123456789+-*") > 0) {
            for (int skipped = 0; skipped < column; skipped++)
                (void)strtod(field, &field);
            sum += strtod(field, NULL);
        }
        repeats = strncmp(line, "calls=", strlen("calls=")) == 0;
    }
    return sum;
}

static double read_operations(FILE *answer)
{
    char line[PATH_MAX];
    if (fseek(answer, 0, SEEK_SET) != 0)
        unavailable("cannot read its figure back");
    while (fgets(line, sizeof line, answer))
        if (strncmp(line, "value ", strlen("value ")) == 0)
            return strtod(line + strlen("value "), NULL);
    unavailable("gave no figure under callgrind");
}

double count_events(const struct job *job, char **arguments)
{
    enum { INSTRUCTIONS = 0, STORES = 2 };
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        fail("cannot find the worker's own file");
    FILE *answer = scratch_file(), *profile = scratch_file();
    run_callgrind(self, arguments, answer, profile);
    double events = sum_costs(profile, self, job->stores ? STORES : INSTRUCTIONS);
    double operations = read_operations(answer);
    fclose(answer);
    fclose(profile);
    return events / operations;
}
