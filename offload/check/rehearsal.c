#include "offload/check/rehearsal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/message.h"
#include "offload/base/clock.h"
#include "offload/base/libomp.h"
#include "offload/check/areas.h"
#include "offload/check/traps.h"

enum { ENDED, CUT_SHORT, NOT_CONFINED };

static struct oa_rehearsal *shared;

/* Only a rehearsal sets these. */
static bool is_rehearsal;
static void (*output_listener)(struct oa_range bytes);

bool oa_is_rehearsal(void)
{
    return is_rehearsal;
}

static _Noreturn void leave(int status)
{
    for (;;)
        syscall(SYS_exit, status);
}

void oa_rehearsal_end(void)
{
    shared->has_ended = true;
    leave(ENDED);
}

/* ---- What it may do ---- */

static long pretend_to_write(const struct iovec *pieces, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (output_listener)
            output_listener(oa_range_at((uintptr_t)pieces[i].iov_base, pieces[i].iov_len));
        total += pieces[i].iov_len;
    }
    return (long)total;
}

/* The result of a call that is not made. */
static long pretend(long number, const greg_t *registers)
{
    enum { SOME_FILE = 1000, SOME_THREAD = 1 };
    long second = registers[REG_RSI], third = registers[REG_RDX];
    switch (number) {
    case SYS_write:
    case SYS_pwrite64:
        return pretend_to_write(&(struct iovec){(void *)second, (size_t)third}, 1);
    case SYS_writev:
        return pretend_to_write((const struct iovec *)second, (size_t)third);
    case SYS_openat:
        if ((third & O_ACCMODE) == O_WRONLY || (third & O_TRUNC))
            return SOME_FILE;
        break;
    case SYS_ioctl:
        return -ENOTTY;
    case SYS_futex:
        if ((second & FUTEX_CMD_MASK) == FUTEX_WAKE)
            return 0;
        break;
    /* The first thread of a parallel region then does its own share, up to the barrier. */
    case SYS_clone3:
        return -ENOSYS;
    case SYS_clone:
        if (registers[REG_RDI] & CLONE_THREAD)
            return SOME_THREAD;
        break;
    case SYS_close:
    case SYS_lseek:
    case SYS_fsync:
    case SYS_ftruncate:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
    case SYS_sched_setaffinity:
    case SYS_mbind:
        return 0;
    case SYS_exit_group:
        oa_rehearsal_end();
    default:
        break;
    }
    leave(CUT_SHORT);
}

static void on_refused_call(int number, siginfo_t *info, void *context)
{
    (void)number;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RAX] = pretend(info->si_syscall, registers);
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    shared->fault = (uintptr_t)info->si_addr;
    leave(CUT_SHORT);
}

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)
#define ALLOW_CALL(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), ALLOW

/* With no shared memory left, these change only the process itself. */
static bool restrict_calls(void)
{
    static struct sock_filter rules[] = {
        LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0), REFUSE, LOAD(nr),
        ALLOW_CALL(mprotect), ALLOW_CALL(rt_sigreturn), ALLOW_CALL(munmap), ALLOW_CALL(mremap),
        ALLOW_CALL(madvise), ALLOW_CALL(brk), ALLOW_CALL(exit), ALLOW_CALL(fstat),
        ALLOW_CALL(newfstatat), ALLOW_CALL(getpid), ALLOW_CALL(gettid), ALLOW_CALL(getcpu),
        ALLOW_CALL(getrandom), ALLOW_CALL(getrusage), ALLOW_CALL(times), ALLOW_CALL(clock_gettime),
        ALLOW_CALL(gettimeofday), ALLOW_CALL(sched_getaffinity), ALLOW_CALL(getuid),
        ALLOW_CALL(uname), ALLOW_CALL(sysinfo), ALLOW_CALL(readlink), ALLOW_CALL(getcwd),
        ALLOW_CALL(access), ALLOW_CALL(clock_getres),
        /* Last, mmap without MAP_SHARED. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3), LOAD(args[3]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_SHARED, 1, 0), ALLOW, REFUSE};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){OA_COUNT(rules), rules}) == 0;
}

/* ---- Starting ---- */

static void drop_if_shared(const struct oa_area *area, void *context)
{
    (void)context;
    if (area->is_shared && area->range.begin != (uintptr_t)shared &&
        munmap((void *)area->range.begin, oa_range_size(area->range)) != 0)
        leave(NOT_CONFINED);
}

/* The handlers have a stack of their own, since the program's may be protected. */
static bool take_signals(void)
{
    static const int own[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF};
    stack_t stack = {.ss_size = 256 * OA_KIB};
    sigset_t blocked;
    stack.ss_sp =
        mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack.ss_sp == MAP_FAILED || sigaltstack(&stack, NULL) != 0)
        return false;
    sigfillset(&blocked);
    for (size_t i = 0; i < OA_COUNT(own); i++) {
        struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK};
        action.sa_sigaction = own[i] == SIGSYS ? on_refused_call : on_crash;
        if (own[i] == SIGPROF)
            action = (struct sigaction){.sa_handler = SIG_DFL};
        sigaction(own[i], &action, NULL);
        sigdelset(&blocked, own[i]);
    }
    if (sigprocmask(SIG_SETMASK, &blocked, NULL) != 0)
        return false;
    oa_traps_keep_signals();
    return true;
}

static bool confine(int64_t limit)
{
    struct itimerval timer = {.it_value = {limit / OA_SECOND, limit % OA_SECOND / OA_MICROSECOND}};
    return take_signals() && oa_areas_visit(drop_if_shared, NULL) &&
           prctl(PR_SET_DUMPABLE, 0) == 0 && setitimer(ITIMER_PROF, &timer, NULL) == 0 &&
           restrict_calls();
}

/* Not fork: that would run the program's handlers, and send it SIGCHLD. This child ends with no
 * signal, so the program's own `wait` does not see it either. It starts with all signals blocked.
 */
static long copy_process(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child != 0)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    return child;
}

struct oa_rehearsal *oa_rehearse(int64_t limit, void (*on_output)(struct oa_range bytes))
{
    static bool is_impossible;
    int before = errno, status = 0;
    if (is_impossible)
        return NULL;
    /* A new one each time, since the program's forked children would share an old one. */
    if (shared)
        munmap(shared, sizeof *shared);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared = shared == MAP_FAILED ? NULL : shared;
    long child = shared ? copy_process() : -1;
    if (child == 0) {
        is_rehearsal = true;
        output_listener = on_output;
        if (!confine(limit))
            leave(NOT_CONFINED);
        oa_libomp_make_serial();
    }
    while (child > 0 && waitpid((pid_t)child, &status, (int)__WCLONE) < 0 && errno == EINTR)
        continue;
    is_impossible = WIFEXITED(status) && WEXITSTATUS(status) == NOT_CONFINED;
    if (child < 0 || is_impossible)
        OA_WARN_ONCE(
            "--check cannot start a confined copy of the process, so it may miss wrong maps");
    errno = before;
    return child < 0 || is_impossible ? NULL : shared;
}
