/* A library that ends its threads before a fork, as OpenBLAS does. Its constructor runs before that
 * of any preloaded library. Its main forks once. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "abi/loading/require.h"

static pthread_t worker;
static sem_t has_allocated, may_end;
static void *volatile workspace;

static void *work(void *unused)
{
    workspace = malloc(1 << 20);
    sem_post(&has_allocated);
    sem_wait(&may_end);
    return unused;
}

static void end_worker(void)
{
    sem_post(&may_end);
    pthread_join(worker, NULL);
    free(workspace);
}

__attribute__((constructor)) static void at_load(void)
{
    pthread_atfork(end_worker, NULL, NULL);
}

int main(void)
{
    int status;
    alarm(5);
    REQUIRE(sem_init(&has_allocated, 0, 0) == 0 && sem_init(&may_end, 0, 0) == 0);
    REQUIRE(pthread_create(&worker, NULL, work, NULL) == 0 && sem_wait(&has_allocated) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}
