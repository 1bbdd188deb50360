/* A program's own definitions win over the C library's. Each takes six words whatever its real
 * arguments are, which the calling conventions of 64-bit Linux allow. The workloads make one call
 * at a time, so nothing is locked. */
#include "inject.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel.h"

/* How a call says that it has failed. */
enum convention { MINUS_ONE, NO_POINTER, ERROR_NUMBER };

/* clang-format off */
/* Its name, its convention, its error for want of something, and its error when forbidden. */
#define EACH_FUNCTION(each) \
    each(mmap, MINUS_ONE, ENOMEM, EPERM) \
    each(munmap, MINUS_ONE, ENOMEM, 0) \
    each(madvise, MINUS_ONE, ENOMEM, EINVAL) \
    each(mprotect, MINUS_ONE, ENOMEM, EACCES) \
    each(mlock, MINUS_ONE, EAGAIN, EPERM) \
    each(munlock, MINUS_ONE, ENOMEM, 0) \
    each(getrlimit, MINUS_ONE, EPERM, 0) \
    each(sched_getcpu, MINUS_ONE, ENOSYS, 0) \
    each(open, MINUS_ONE, EMFILE, EACCES) \
    each(read, MINUS_ONE, EIO, 0) \
    each(write, MINUS_ONE, ENOSPC, 0) \
    each(mkostemp, MINUS_ONE, ENOSPC, EACCES) \
    each(fstat, MINUS_ONE, EIO, 0) \
    each(flock, MINUS_ONE, ENOLCK, EWOULDBLOCK) \
    each(ftruncate, MINUS_ONE, EIO, EPERM) \
    each(fallocate, MINUS_ONE, EIO, EOPNOTSUPP) \
    each(posix_fallocate, ERROR_NUMBER, ENOSPC, 0) \
    each(memfd_create, MINUS_ONE, EMFILE, ENOSYS) \
    each(pwrite, MINUS_ONE, ENOSPC, 0) \
    each(stat, MINUS_ONE, ENOMEM, 0) \
    each(posix_spawn, ERROR_NUMBER, EAGAIN, 0) \
    each(sigaction, MINUS_ONE, EINVAL, 0) \
    each(setenv, MINUS_ONE, ENOMEM, 0) \
    each(on_exit, MINUS_ONE, ENOMEM, 0) \
    each(dlopen, NO_POINTER, EMFILE, 0) \
    each(pthread_key_create, ERROR_NUMBER, EAGAIN, 0) \
    each(pthread_setspecific, ERROR_NUMBER, ENOMEM, 0) \
    each(__register_atfork, ERROR_NUMBER, ENOMEM, 0) \
    each(malloc, NO_POINTER, ENOMEM, 0) \
    each(calloc, NO_POINTER, ENOMEM, 0) \
    each(oa_alloc, NO_POINTER, ENOMEM, 0) \
    each(oa_aligned_alloc, NO_POINTER, ENOMEM, 0) \
    each(oa_aligned_calloc, NO_POINTER, ENOMEM, 0) \
    each(oa_realloc, NO_POINTER, ENOMEM, 0)

/* These are made through syscall. */
#define EACH_SYSTEM_CALL(each) \
    each(mbind, MINUS_ONE, ENOMEM, EPERM) \
    each(move_pages, MINUS_ONE, ENOMEM, EPERM) \
    each(get_mempolicy, MINUS_ONE, EPERM, ENOSYS) \
    each(membarrier, MINUS_ONE, EPERM, ENOSYS)
/* clang-format on */

#define INDEX(name, ...) CALL_##name,
#define ROW(name, ...) {#name, __VA_ARGS__, NULL},
enum call { EACH_FUNCTION(INDEX) EACH_SYSTEM_CALL(INDEX) CALL_COUNT };

typedef long function(long, long, long, long, long, long);

static struct {
    const char *name;
    enum convention convention;
    int error, forbidden_error;
    function *real;
} calls[] = {EACH_FUNCTION(ROW) EACH_SYSTEM_CALL(ROW)};

struct ledger ledger;
static enum call failing = CALL_COUNT;
static bool ended;
static function *real_free;

const char *call_name(size_t index)
{
    return index < CALL_COUNT ? calls[index].name : NULL;
}

bool faults_are_on(void)
{
    return failing != CALL_COUNT && !ended;
}

bool has_failed(const char *call)
{
    return failing != CALL_COUNT && strcmp(calls[failing].name, call) == 0;
}

void end_faults(void)
{
    ended = true;
}

static bool is_ompallocs(const void *code)
{
    struct dl_find_object object;
    return _dl_find_object((void *)code, &object) == 0 &&
           (strstr(object.dlfo_link_map->l_name, "/libompalloc") ||
            strstr(object.dlfo_link_map->l_name, "/libomptarget"));
}

static bool can_be_interrupted(enum call call)
{
    return call == CALL_read || call == CALL_write || call == CALL_mkostemp ||
           call == CALL_ftruncate || call == CALL_fallocate || call == CALL_posix_fallocate ||
           call == CALL_open;
}

/* The error that this call is to fail with, or zero. */
static int error_for(enum call call)
{
    char *fault = getenv("FAULT");
    if (!fault || ended)
        return 0;
    long chosen = strtol(fault, &fault, 10), kind = strtol(fault, NULL, 10);
    int error = kind == FAULT_FORBIDDEN ? calls[call].forbidden_error : calls[call].error;
    if (kind == FAULT_INTERRUPTED)
        error = can_be_interrupted(call) ? EINTR : 0;
    ledger.reached |= 1UL << call;
    if (++ledger.calls != chosen)
        return call == failing && kind != FAULT_ONCE ? error : 0;
    if (error == 0)
        _exit(EXIT_NOTHING_NEW);
    if (kind != FAULT_INTERRUPTED)
        failing = call;
    dprintf(STDERR_FILENO, "failing %s: %s\n", calls[call].name, strerrorname_np(error));
    return error;
}

static long fail(enum call call, int error)
{
    if (calls[call].convention == ERROR_NUMBER)
        return error;
    errno = error;
    return calls[call].convention == MINUS_ONE ? -1 : 0;
}

static long pass_on(function **real, const char *name, const long *words)
{
    if (!*real)
        *real = (function *)dlsym(RTLD_NEXT, name);
    return (*real)(words[0], words[1], words[2], words[3], words[4], words[5]);
}

static long whole_pages(long bytes)
{
    return (bytes + getpagesize() - 1) / getpagesize() * getpagesize();
}

static long call_function(enum call call, const void *caller, long *words)
{
    /* Before any dlopen has failed: dlsym frees the text of the last error. */
    if (!real_free)
        real_free = (function *)dlsym(RTLD_NEXT, "free");
    /* A message is no part of the work. */
    if (!is_ompallocs(caller) || (call == CALL_write && (int)words[0] == STDERR_FILENO))
        return pass_on(&calls[call].real, calls[call].name, words);
    int error =
        call == CALL_open && is_hidden_file((const char *)words[0]) ? ENOENT : error_for(call);
    /* A real failure, so that dlerror has something to say. */
    if (error != 0 && call == CALL_dlopen)
        words[0] = (long)"/dev/null";
    else if (error != 0)
        return fail(call, error);
    if (call == CALL_mmap)
        words[3] = ordinary_map_flags((int)words[3]);
    long result = pass_on(&calls[call].real, calls[call].name, words);
    if (call == CALL_mmap && result != -1)
        ledger.mapped_bytes += whole_pages(words[1]);
    if (call == CALL_munmap && (int)result == 0)
        ledger.mapped_bytes -= whole_pages(words[1]);
    ledger.heap_blocks += (call == CALL_malloc || call == CALL_calloc) && result != 0;
    return result;
}

#define STAND_IN(name, ...)                                                                        \
    long stand_in_##name(long a, long b, long c, long d, long e, long f) __asm__(#name);           \
    long stand_in_##name(long a, long b, long c, long d, long e, long f)                           \
    {                                                                                              \
        return call_function(CALL_##name, __builtin_return_address(0),                             \
                             (long[]){a, b, c, d, e, f});                                          \
    }
EACH_FUNCTION(STAND_IN)

void stand_in_free(void *block) __asm__("free");
void stand_in_free(void *block)
{
    if (block && is_ompallocs(__builtin_return_address(0)))
        ledger.heap_blocks--;
    pass_on(&real_free, "free", (long[6]){(long)block});
}

long stand_in_syscall(long number, long a, long b, long c, long d, long e,
                      long f) __asm__("syscall");
long stand_in_syscall(long number, long a, long b, long c, long d, long e, long f)
{
#define MATCH(name, ...) number == SYS_##name ? CALL_##name:
    enum call call = EACH_SYSTEM_CALL(MATCH) CALL_COUNT;
    if (call != CALL_COUNT && is_ompallocs(__builtin_return_address(0))) {
        long result;
        int error = error_for(call);
        if (error != 0)
            return fail(call, error);
        if (answer_system_call(number, (long[]){a, b, c, d, e, f}, &result))
            return result;
    }
    static long (*real)(long number, ...);
    if (!real)
        real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, a, b, c, d, e, f);
}
