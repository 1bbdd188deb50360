#include "process.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

enum { CHILD_SECONDS = 20, MOST_THREADS = 64, LINE_SIZE = 512 };

#ifdef SANITIZED
static const bool sanitized = true;

/* Sanitizers replace these two with functions that do nothing. */
int mlock(const void *start, size_t size)
{
    return (int)syscall(SYS_mlock, start, size);
}

int munlock(const void *start, size_t size)
{
    return (int)syscall(SYS_munlock, start, size);
}
#else
static const bool sanitized = false;
#endif

size_t bytes_listed(const char *path, const char *field)
{
    char line[LINE_SIZE];
    const char *found;
    FILE *file = fopen(path, "r");
    CHECK(file);
    do
        CHECK(fgets(line, sizeof line, file));
    while (!(found = strstr(line, field)));
    fclose(file);
    return strtoul(found + strlen(field), NULL, 10) * KIB;
}

size_t resident_bytes(void)
{
    return bytes_listed("/proc/self/status", "RssAnon:");
}

size_t locked_bytes(void)
{
    return bytes_listed("/proc/self/status", "VmLck:");
}

long page_faults(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_minflt + usage.ru_majflt;
}

long count_mappings(void)
{
    long lines = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    for (int letter; (letter = getc_unlocked(maps)) != EOF;)
        lines += letter == '\n';
    CHECK(fclose(maps) == 0);
    return lines;
}

void expect_growth_at(const char *file, int line, size_t before, size_t limit)
{
    size_t now = resident_bytes();
    if (!sanitized && !getenv("EMULATOR") && now > before + limit)
        fail_at(file, line, "resident memory grew by %zu KiB, and at most %zu KiB is allowed",
                (now - before) / KIB, limit / KIB);
}

bool is_locked(const void *block, size_t size)
{
    uintptr_t unproven = (uintptr_t)block, start = 0, end = 0;
    char line[LINE_SIZE], *rest;
    FILE *mappings = fopen("/proc/self/smaps", "r");
    CHECK(mappings);
    while (fgets(line, sizeof line, mappings)) {
        uintptr_t number = strtoul(line, &rest, 16);
        if (*rest == '-') {
            start = number;
            end = strtoul(rest + 1, NULL, 16);
        } else if (start <= unproven && unproven < end && strstr(line, "VmFlags:") &&
                   strstr(line, " lo ")) {
            unproven = end;
        }
    }
    fclose(mappings);
    return unproven >= (uintptr_t)block + size;
}

void limit_locked_memory(size_t bytes)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}) != 0)
        FAIL("this case needs ulimit -l to be at least %zu", bytes / KIB);
    CHECK(syscall(SYS_capset, &header, none) == 0);
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void refuse_system_call(int number, int error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(steps), steps}) ==
          0);
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

void join_thread(pthread_t thread)
{
    CHECK(pthread_join(thread, NULL) == 0);
}

static pthread_barrier_t barrier;

struct member {
    pthread_t thread;
    void (*body)(int self);
    int number;
};

static void *run_member(void *argument)
{
    const struct member *member = argument;
    member->body(member->number);
    return NULL;
}

void run_threads(int count, void (*body)(int self))
{
    struct member members[MOST_THREADS];
    CHECK(count <= MOST_THREADS && pthread_barrier_init(&barrier, NULL, count) == 0);
    for (int i = 0; i < count; i++) {
        members[i] = (struct member){.body = body, .number = i};
        members[i].thread = start_thread(run_member, &members[i]);
    }
    for (int i = 0; i < count; i++)
        join_thread(members[i].thread);
    pthread_barrier_destroy(&barrier);
}

void wait_for_threads(void)
{
    pthread_barrier_wait(&barrier);
}

bool fork_and_wait(int *status)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        return true;
    }
    CHECK(child > 0 && waitpid(child, status, 0) == child);
    return false;
}

bool leave_child(void)
{
    _exit(0);
}

bool was_aborted(int status)
{
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}
