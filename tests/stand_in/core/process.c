#include "process.h"

#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calls.h"
#include "reach.h"

struct output {
    int file;
    off_t passed_on;
};

static struct process {
    pid_t id;
    int socket;
    struct output out, errors;
} processes[MAX_DEVICES];

static char program[PATH_MAX];

/* The library may have been named by a relative path, and the program may change its folder. */
__attribute__((constructor)) static void find_program(void)
{
    Dl_info library;
    char path[PATH_MAX];
    if (dladdr(program, &library) && realpath(library.dli_fname, path))
        snprintf(program, sizeof program, "%.*s/../device/gpu", (int)(strrchr(path, '/') - path),
                 path);
}

/* What is preloaded into the program has no business on its GPU. */
static char **environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = new_record((count + 1) * sizeof *kept), **end = kept;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            *end++ = environ[i];
    return kept;
}

static void start(struct process *process, int device)
{
    int ends[2];
    process->out.file = memfd_create("stdout", MFD_CLOEXEC);
    process->errors.file = memfd_create("stderr", MFD_CLOEXEC);
    if (process->out.file < 0 || process->errors.file < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        stop("cannot make the files of a GPU's process: %m");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], SOCKET_FILE);
    posix_spawn_file_actions_adddup2(&files, process->out.file, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, process->errors.file, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, store_file(), STORE_FILE);

    /* Each GPU's variables lie apart from all others'. AT_RANDOM points into the main stack. */
    char stack[NAME_SIZE], depth[NAME_SIZE], **variables = environment();
    snprintf(depth, sizeof depth, "%d", vendor.tebibytes_down + 2 * device);
    snprintf(stack, sizeof stack, "%lx", getauxval(AT_RANDOM));
    errno = posix_spawn(&process->id, program, &files, NULL,
                        (char *[]){program, stack, depth, NULL}, variables);
    if (errno)
        stop("cannot start %s: %m", program);
    free((void *)variables);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    process->socket = ends[0];
}

static void pass_on(struct output *output, FILE *to)
{
    char text[BUFSIZ];
    for (ssize_t size; (size = pread(output->file, text, sizeof text, output->passed_on)) > 0;) {
        fwrite(text, 1, size, to);
        fflush(to);
        output->passed_on += size;
    }
}

struct message ask_process(int device, struct message request, const void *following)
{
    struct process *process = &processes[device];
    if (!process->id)
        start(process, device);
    struct message answer;
    bool is_alive;
    while ((is_alive = send_bytes(process->socket, &request, sizeof request) &&
                       send_bytes(process->socket, following, request.following) &&
                       receive_bytes(process->socket, &answer, sizeof answer)) &&
           answer.topic == REACH)
        request = (struct message){DONE, .span = grant_pages(device, answer.value)};
    take_back_pages();
    pass_on(&process->out, stdout);
    pass_on(&process->errors, stderr);
    if (!is_alive)
        stop("the process of GPU %d has ended", device);
    return answer;
}

/* Waiting makes their CPU time count as the program's. */
void end_processes(void)
{
    for (const struct process *process = processes; process < processes + MAX_DEVICES; process++) {
        if (process->id) {
            shutdown(process->socket, SHUT_RDWR);
            waitpid(process->id, NULL, 0);
        }
    }
}
