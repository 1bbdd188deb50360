#include "sampler/signals.h"

#include <errno.h>
#include <ompalloc.h>

#include "base/bits.h"
#include "sampler/hidden.h"

OA_DECLARE_HIDDEN(sigaction);
OA_DECLARE_HIDDEN(signal);
OA_DECLARE_HIDDEN(__sysv_signal);
OA_DECLARE_HIDDEN(pthread_sigmask);

/* Release and acquire: the taker is set when this is seen. */
static atomic_bool is_taken;
static oa_signal_taker *take_own;

/* As far as the program knows. */
static struct sigaction programs_action;
static OA_THREAD_LOCAL bool is_blocked_here;

bool oa_signals_have_started(void)
{
    return atomic_load_explicit(&is_taken, memory_order_acquire);
}

static bool is_own(int number)
{
    return number == OA_SAMPLE_SIGNAL && oa_signals_have_started();
}

static void at_signal(int number, siginfo_t *info, void *context)
{
    int before = errno;
    if (take_own(info, context)) {
        errno = before;
    } else if (programs_action.sa_handler == SIG_DFL) {
        OA_HIDDEN_DEFINITION(sigaction)(number, &programs_action, NULL);
        (void)raise(number);
    } else if (programs_action.sa_handler != SIG_IGN) {
        if (programs_action.sa_flags & SA_SIGINFO)
            programs_action.sa_sigaction(number, info, context);
        else
            programs_action.sa_handler(number);
    }
}

__attribute__((constructor)) static void find_hidden(void)
{
    (void)OA_HIDDEN_DEFINITION(sigaction);
    (void)OA_HIDDEN_DEFINITION(signal);
    (void)OA_HIDDEN_DEFINITION(__sysv_signal);
    (void)OA_HIDDEN_DEFINITION(pthread_sigmask);
}

bool oa_signals_start(oa_signal_taker *take)
{
    take_own = take;
    /* A handler of the program's that jumps away must not cut a sample short. */
    struct sigaction action = {.sa_sigaction = at_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    bool is_set = OA_HIDDEN_DEFINITION(sigaction)(OA_SAMPLE_SIGNAL, &action, &programs_action) == 0;
    atomic_store_explicit(&is_taken, is_set, memory_order_release);
    return is_set;
}

bool oa_signals_is_blocked(void)
{
    return is_blocked_here;
}

void oa_signals_enter_thread(bool is_blocked)
{
    sigset_t own, before;
    sigemptyset(&own);
    sigaddset(&own, OA_SAMPLE_SIGNAL);
    OA_HIDDEN_DEFINITION(pthread_sigmask)(SIG_UNBLOCK, &own, &before);
    is_blocked_here = is_blocked || sigismember(&before, OA_SAMPLE_SIGNAL) == 1;
}

/* ---- What the program calls ---- */

OA_PUBLIC int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!is_own(number))
        return OA_HIDDEN_DEFINITION(sigaction)(number, action, old);
    struct sigaction before = programs_action;
    if (action)
        programs_action = *action;
    if (old)
        *old = before;
    return 0;
}

static sighandler_t remember_handler(sighandler_t handler)
{
    sighandler_t before = programs_action.sa_handler;
    programs_action = (struct sigaction){.sa_handler = handler};
    return before;
}

OA_PUBLIC sighandler_t signal(int number, sighandler_t handler)
{
    return is_own(number) ? remember_handler(handler)
                          : OA_HIDDEN_DEFINITION(signal)(number, handler);
}

/* That is signal, in a program that is built as strict ISO C. */
OA_PUBLIC sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return is_own(number) ? remember_handler(handler)
                          : OA_HIDDEN_DEFINITION(__sysv_signal)(number, handler);
}

OA_PUBLIC int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    if (!oa_signals_have_started())
        return OA_HIDDEN_DEFINITION(pthread_sigmask)(how, set, old);
    sigset_t others;
    bool is_named = set && sigismember(set, OA_SAMPLE_SIGNAL) == 1;
    if (set) {
        others = *set;
        sigdelset(&others, OA_SAMPLE_SIGNAL);
    }
    int error = OA_HIDDEN_DEFINITION(pthread_sigmask)(how, set ? &others : NULL, old);
    if (error == 0 && old && is_blocked_here)
        sigaddset(old, OA_SAMPLE_SIGNAL);
    if (error == 0 && set && (is_named || how == SIG_SETMASK))
        is_blocked_here = is_named && how != SIG_UNBLOCK;
    return error;
}

OA_PUBLIC int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int error = pthread_sigmask(how, set, old);
    if (error != 0)
        errno = error;
    return error != 0 ? -1 : 0;
}
