/* The runner of CASEs. A case's process writes to a memory file, which both sides read back. */
#include "case.h"
#include "excepted.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CASE_SECONDS = 60, LINE_SIZE = 1024, OUTPUT_SIZE = 1 << 16, LINES_SHOWN = 40 };

static const char message_prefix[] = "ompalloc: ";

/* Tells the runner that the body returned, so that a stray exit(0) is no pass. */
static const char finish_prefix[] = "finished; messages expected: ";

static struct test_case *cases;
static int messages_taken;

void register_case(struct test_case *test)
{
    struct test_case **end = &cases;
    while (*end)
        end = &(*end)->next;
    *end = test;
}

void fail_at(const char *file, int line, const char *format, ...)
{
    char reason[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "%s:%d: %s\n", basename(file), line, reason);
    _exit(1);
}

/* The result lasts until the next call. */
static char *read_output(int file)
{
    static char output[OUTPUT_SIZE];
    ssize_t length = pread(file, output, sizeof output - 1, 0);
    if (length < 0)
        FAIL("stderr must be a file that can be read back: use 2<>FILE");
    output[length] = '\0';
    return output;
}

static int count_messages(char *output, char **last)
{
    int count = 0;
    for (char *at = output; (at = strstr(at, message_prefix)); at++) {
        if (at == output || at[-1] == '\n') {
            *last = at;
            count++;
        }
    }
    return count;
}

static int take_messages_and_last(char **last)
{
    int earlier = messages_taken;
    messages_taken = count_messages(read_output(STDERR_FILENO), last);
    return messages_taken - earlier;
}

int take_messages(void)
{
    char *last;
    return take_messages_and_last(&last);
}

void expect_message_at(const char *file, int line, const char *format, ...)
{
    char text[LINE_SIZE], *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    int count = take_messages_and_last(&message);
    if (count != 1 || !message)
        fail_at(file, line, "wanted one message with \"%s\", and got %d", text, count);
    message[strcspn(message, "\n")] = '\0';
    if (!strcasestr(message + strlen(message_prefix), text))
        fail_at(file, line, "the message does not name \"%s\"", text);
}

/* Such as "pools/is_exact". The result lasts until the next call. */
static const char *full_name(const struct test_case *test)
{
    static char name[LINE_SIZE];
    const char *file = basename(test->file);
    snprintf(name, sizeof name, "%.*s/%s", (int)strcspn(file, "."), file, test->name);
    return name;
}

static int run_here(const char *name)
{
    for (const struct test_case *test = cases; test; test = test->next) {
        if (strcmp(full_name(test), name) == 0) {
            test->body();
            dprintf(STDERR_FILENO, "%s%d\n", finish_prefix, messages_taken);
            return 0;
        }
    }
    FAIL("there is no case %s", name);
}

/* A runtime reads its variables as it is loaded, so a fork alone would not do. */
static void start_afresh(const struct test_case *test, const char *program, int output)
{
    char command[LINE_SIZE];
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    alarm(CASE_SECONDS);
    if (test->variable)
        putenv((char *)test->variable);
    if (test->prepare)
        test->prepare();
    if (test->launcher) {
        snprintf(command, sizeof command, "exec %s \"$0\" --here \"$1\"", test->launcher);
        execl("/bin/sh", "sh", "-c", command, program, full_name(test), (char *)NULL);
    } else {
        execl(program, program, "--here", full_name(test), (char *)NULL);
    }
    FAIL("cannot start %s", program);
}

/* NULL if the case holds. */
static const char *fault_of(int status, char *output)
{
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGALRM ? "it ran out of time" : strsignal(WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return "it exited with an error";
    char *finish = strstr(output, finish_prefix), *last;
    if (!finish)
        return "it exited early";
    if (strtol(finish + strlen(finish_prefix), NULL, 10) != count_messages(output, &last))
        return "ompalloc printed an unexpected message";
    return NULL;
}

static bool run_apart(const struct test_case *test, const char *program, const char *label)
{
    int status, file = memfd_create("output", MFD_CLOEXEC);
    CHECK(file >= 0);
    pid_t child = fork();
    if (child == 0)
        start_afresh(test, program, file);
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    char *output = read_output(file);
    close(file);

    const char *fault = fault_of(status, output);
    if (!fault) {
        dprintf(STDOUT_FILENO, "ok - %s [%s]\n", full_name(test), label);
        return true;
    }
    dprintf(STDOUT_FILENO, "not ok - %s [%s]: %s\n", full_name(test), label, fault);
    char *line = strtok(output, "\n");
    for (int shown = 0; line && shown < LINES_SHOWN; shown++, line = strtok(NULL, "\n"))
        dprintf(STDOUT_FILENO, "# %s\n", line);
    return false;
}

static bool is_selected(const struct test_case *test, char **patterns)
{
    if (is_excepted(full_name(test)))
        return false;
    for (char **pattern = patterns; *pattern; pattern++)
        if (fnmatch(*pattern, full_name(test), 0) == 0)
            return true;
    return !*patterns;
}

static int list_cases(char **patterns)
{
    for (const struct test_case *test = cases; test; test = test->next)
        if (is_selected(test, patterns))
            dprintf(STDOUT_FILENO, "%s\n", full_name(test));
    return 0;
}

static int run_cases(const char *program, const char *label, char **patterns)
{
    int count = 0;
    for (const struct test_case *test = cases; test; test = test->next)
        count += is_selected(test, patterns);
    dprintf(STDOUT_FILENO, "1..%d\n", count);

    bool all_hold = true;
    for (const struct test_case *test = cases; test; test = test->next)
        if (is_selected(test, patterns))
            all_hold &= run_apart(test, program, label);
    return !all_hold;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--here") == 0)
        return run_here(argv[2]);
    if (argc >= 2 && strcmp(argv[1], "--list") == 0)
        return list_cases(argv + 2);
    if (argc >= 3 && strcmp(argv[1], "--label") == 0)
        return run_cases(argv[0], argv[2], argv + 3);
    return run_cases(argv[0], basename(argv[0]), argv + 1);
}
