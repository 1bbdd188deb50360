#include "unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "allocator/process.h"
#include "support/excepted.h"

enum { MOST_TESTS = 256, LINE_SIZE = 1024 };

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;
static pid_t main_thread;

void register_test(struct CMUnitTest test)
{
    CHECK(test_count < MOST_TESTS);
    if (!is_excepted(test.name))
        tests[test_count++] = test;
}

void fail_at(const char *file, int line, const char *format, ...)
{
    char reason[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    /* cmocka jumps back to its loop, which another thread or a forked child must not do. */
    if ((pid_t)syscall(SYS_gettid) == main_thread)
        _assert_true(false, reason, file, line);
    dprintf(STDERR_FILENO, "%s:%d: %s\n", basename(file), line, reason);
    _exit(UINT8_MAX);
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    main_thread = (pid_t)syscall(SYS_gettid);
    setvbuf(stdout, NULL, _IOLBF, 0);
    oa_start();
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL);
}
