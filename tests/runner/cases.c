/* Three cases for the runner's own tests. ACCIDENT names what befalls the runner at its second
 * fork, or at its exit. Linked with --wrap=fork. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/case.h"

pid_t real_fork(void) __asm__("__real_fork");
pid_t fork_with_accident(void) __asm__("__wrap_fork");

static bool befalls(const char *accident)
{
    const char *chosen = getenv("ACCIDENT");
    return chosen && strcmp(chosen, accident) == 0;
}

static void fail_at_exit(void)
{
    _exit(1);
}

pid_t fork_with_accident(void)
{
    static int forks;
    if (++forks != 2)
        return real_fork();
    if (befalls("kill"))
        raise(SIGKILL);
    if (befalls("exit"))
        exit(0);
    if (befalls("late error"))
        atexit(fail_at_exit);
    errno = EAGAIN;
    return befalls("no fork") ? -1 : real_fork();
}

CASE(first)
{
    CHECK(!befalls("first fails"));
}

CASE(second)
{
    if (befalls("second exits"))
        exit(0);
}

CASE(third)
{
    CHECK(!befalls("no fork"));
}
