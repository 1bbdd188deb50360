/* Does what its arguments say, in order:
 *
 *     allocate | open FILE | write | remove FILE | fork | wait
 *
 * "write" adds a line to the open file, and "wait" says so and reads standard input to its end. */
#include <ompalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int fork_and_allocate(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        oa_free(oa_alloc(1000, oa_default_mem_alloc));
        exit(0);
    }
    return waitpid(child, &status, 0) == child ? status : -1;
}

static int wait_for_the_end_of_input(void)
{
    if (puts("waiting") < 0 || fflush(stdout) != 0)
        return -1;
    return getchar() == EOF ? 0 : -1;
}

int main(int argc, char **argv)
{
    static FILE *file;
    int failure = 0;
    for (int i = 1; i < argc && !failure; i++) {
        if (strcmp(argv[i], "allocate") == 0)
            oa_free(oa_alloc(1000, oa_default_mem_alloc));
        else if (strcmp(argv[i], "open") == 0 && !file)
            failure = (file = fopen(argv[++i], "w")) == NULL;
        else if (strcmp(argv[i], "write") == 0)
            failure = fputs("results\n", file ? file : stdout) < 0;
        else if (strcmp(argv[i], "remove") == 0)
            failure = remove(argv[++i]);
        else if (strcmp(argv[i], "fork") == 0)
            failure = fork_and_allocate();
        else
            failure = strcmp(argv[i], "wait") != 0 || wait_for_the_end_of_input();
    }
    return failure != 0;
}
