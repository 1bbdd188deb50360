#include "sampler/endings.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "abi/private_sampler.h"
#include "sampler/hidden.h"
#include "sampler/signals.h"

enum {
    REQUEST = 0x6f617271,
    ANSWER = REQUEST + 1,
    MOST_RANKS = 1024,
    ROUNDS = 200,
    ROUND_IN_NANOSECONDS = 50000000
};

OA_DECLARE_HIDDEN(_exit);

/* Sequentially consistent: they are rare, and signal handlers use them. */
static _Atomic pid_t waiting_for[MOST_RANKS];
static atomic_bool has_reported;

__attribute__((constructor)) static void find_hidden(void)
{
    (void)OA_HIDDEN_DEFINITION(_exit);
}

OA_PUBLIC void _exit(int status)
{
    oa_private_end_abruptly();
    OA_HIDDEN_DEFINITION(_exit)(status);
    __builtin_unreachable();
}

OA_PUBLIC void _Exit(int status) __attribute__((alias("_exit")));

/* ---- The other ranks ---- */

bool oa_endings_take_signal(const siginfo_t *info)
{
    int message = info->si_code == SI_QUEUE ? info->si_value.sival_int : 0;
    if (message == REQUEST && (has_reported || oa_private_report_so_far())) {
        has_reported = true;
        sigqueue(info->si_pid, OA_SAMPLE_SIGNAL, (union sigval){.sival_int = ANSWER});
    }
    for (size_t i = 0; message == ANSWER && i < MOST_RANKS; i++)
        if (waiting_for[i] == info->si_pid)
            waiting_for[i] = 0;
    return message == REQUEST || message == ANSWER;
}

/* It has the same parent and program, and a handler for the signal. */
static bool is_fellow_rank(pid_t process)
{
    char path[64], status[4096] = "";
    struct stat own, other;
    (void)snprintf(path, sizeof path, "/proc/%d/status", process);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, status, sizeof status - 1);
    close(file);
    const char *parent = strstr(status, "\nPPid:"), *caught = strstr(status, "\nSigCgt:");
    (void)snprintf(path, sizeof path, "/proc/%d/exe", process);
    return length > 0 && parent && strtol(parent + strlen("\nPPid:"), NULL, 10) == getppid() &&
           caught &&
           strtoull(caught + strlen("\nSigCgt:"), NULL, 16) >> (OA_SAMPLE_SIGNAL - 1) & 1 &&
           stat(path, &other) == 0 && stat("/proc/self/exe", &own) == 0 &&
           own.st_ino == other.st_ino && own.st_dev == other.st_dev;
}

/* A rank that is inside ompalloc cannot report at that moment, and so is asked again. */
static void ask_other_ranks(void)
{
    DIR *processes = opendir("/proc");
    size_t count = 0;
    for (const struct dirent *entry;
         processes && count < MOST_RANKS && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && process != getpid() && is_fellow_rank(process))
            waiting_for[count++] = process;
    }
    if (processes)
        closedir(processes);
    for (int round = 0, asked = 1; round < ROUNDS && asked > 0; round++) {
        asked = 0;
        for (size_t i = 0; i < count; i++) {
            pid_t process = waiting_for[i];
            asked += process != 0 &&
                     sigqueue(process, OA_SAMPLE_SIGNAL, (union sigval){.sival_int = REQUEST}) == 0;
        }
        for (struct timespec left = {.tv_nsec = ROUND_IN_NANOSECONDS};
             asked > 0 && nanosleep(&left, &left) != 0;)
            continue;
    }
}

/* A communicator is an integer or a pointer, and comes in a register either way. A plugin may have
 * its MPI outside the global scope. */
static int abort_job(const char *name, const void *caller, uintptr_t communicator, int status)
{
    static atomic_bool has_begun;
    if (!atomic_exchange(&has_begun, true)) {
        if (oa_private_is_rank() && oa_signals_have_started())
            ask_other_ranks();
        oa_private_end_abruptly();
    }
    Dl_info place;
    void *hidden = dlsym(RTLD_NEXT, name), *plugin;
    if (!hidden && dladdr(caller, &place) &&
        (plugin = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
        hidden = dlsym(plugin, name);
    if (!hidden)
        _exit(status);
    return ((int (*)(uintptr_t, int))hidden)(communicator, status);
}

OA_PUBLIC int MPI_Abort(uintptr_t communicator, int status)
{
    return abort_job(__func__, __builtin_return_address(0), communicator, status);
}

/* Fortran's bindings call this one. */
OA_PUBLIC int PMPI_Abort(uintptr_t communicator, int status)
{
    return abort_job(__func__, __builtin_return_address(0), communicator, status);
}
