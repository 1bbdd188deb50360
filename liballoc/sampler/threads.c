/* Sampling each thread of the program: libompalloc-sampler.so.
 *
 * A thread has a timer on the time that it runs in user mode. So the signal never comes during a
 * system call, and interrupts none, and an idle thread is left alone. The kernel looks at such
 * timers on its tick, which gives 100 to 1,000 samples a second. Neither privileges nor hardware
 * counters are needed. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "abi/private_sampler.h"
#include "base/bits.h"
#include "sampler/endings.h"
#include "sampler/hidden.h"
#include "sampler/lookahead.h"
#include "sampler/signals.h"

/* Linux numbers a thread's clocks by the complement of its id, which is zero for the caller. The
 * low bits say that it is a thread's, and that it counts user time. */
#define OWN_USER_TIME ((clockid_t)(-8 | 4 | 1))

/* The program runs at least this many times as long as a sample takes, also on an emulated CPU. */
enum { LEISURE = 8 };

enum { STACK_NEEDED = 4096 };

OA_DECLARE_HIDDEN(pthread_create);

struct thread {
    void *(*function)(void *);
    void *argument;
    bool starts_blocked;
    uint32_t number;
    int timer; /* the kernel's id */
    _Alignas(OA_CACHE_LINE) char scratch[OA_LOOKAHEAD_SCRATCH];
};

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static bool is_sampling;
static pthread_key_t exit_key;
static atomic_uint thread_count; /* relaxed: it guards no data */
static OA_THREAD_LOCAL struct thread *own_thread;

/* ---- A sample ---- */

static void add_access(void *sample, uintptr_t address, size_t bytes)
{
    oa_private_sample_add(sample, address, bytes);
}

/* The rough way: a loop keeps pointers into its arrays in registers. */
static void add_registers(struct oa_sample *sample, const ucontext_t *context)
{
#if defined(__x86_64__)
    for (int i = REG_R8; i <= REG_RCX; i++)
        add_access(sample, (uintptr_t)context->uc_mcontext.gregs[i], sizeof(long));
#elif defined(__aarch64__)
    for (int i = 0; i <= 28; i++)
        add_access(sample, context->uc_mcontext.regs[i], sizeof(long));
#else
    (void)sample, (void)context;
#endif
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void set_timer(const struct thread *thread, int64_t nanoseconds)
{
    /* A thread that was put aside in the middle of a sample has not been slow. */
    struct itimerspec when = {.it_value.tv_nsec = (long)oa_min((size_t)nanoseconds + 1, 20000000)};
    syscall(SYS_timer_settime, thread->timer, 0, &when, NULL);
}

static void take_sample(const ucontext_t *context)
{
    struct thread *thread = own_thread;
    if (!thread)
        return;
    int64_t start = now();
    /* The program may have given its handlers a small stack of their own. */
    bool has_room =
        (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp > STACK_NEEDED;
    struct oa_sample *sample = has_room ? oa_private_sample_open(thread->number) : NULL;
    if (sample) {
        if (!oa_look_ahead(context, thread->scratch, add_access, sample))
            add_registers(sample, context);
        oa_private_sample_close(sample);
    }
    set_timer(thread, (now() - start) * LEISURE);
}

static bool take_signal(const siginfo_t *info, const ucontext_t *context)
{
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &exit_key)
        return oa_endings_take_signal(info);
    take_sample(context);
    return true;
}

/* ---- Threads ---- */

static struct thread *new_thread(void)
{
    struct thread *thread =
        mmap(NULL, sizeof *thread, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (thread == MAP_FAILED)
        return NULL;
    thread->number = atomic_fetch_add_explicit(&thread_count, 1, memory_order_relaxed);
    thread->starts_blocked = oa_signals_is_blocked();
    return thread;
}

static void start_timer(void)
{
    struct thread *thread = own_thread;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = OA_SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = &exit_key};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (thread && syscall(SYS_timer_create, OWN_USER_TIME, &event, &thread->timer) == 0)
        set_timer(thread, 0);
    else if (thread)
        thread->timer = -1;
}

static void enter_thread(struct thread *thread)
{
    own_thread = thread;
    pthread_setspecific(exit_key, thread);
    oa_signals_enter_thread(thread->starts_blocked);
    start_timer();
}

static void leave_thread(void *value)
{
    struct thread *thread = value;
    own_thread = NULL;
    syscall(SYS_timer_delete, thread->timer);
    munmap(thread, sizeof *thread);
}

static void *run_thread(void *value)
{
    struct thread *thread = value;
    enter_thread(thread);
    return thread->function(thread->argument);
}

static void start(void)
{
    /* A child has none of its parent's timers. */
    is_sampling = oa_private_wants_samples() && pthread_key_create(&exit_key, leave_thread) == 0 &&
                  pthread_atfork(NULL, NULL, start_timer) == 0 && oa_signals_start(take_signal);
    struct thread *thread = is_sampling ? new_thread() : NULL;
    if (thread)
        enter_thread(thread);
}

__attribute__((constructor)) static void at_load(void)
{
    pthread_once(&starting, start);
}

/* A sanitizer's runtime may call before it is ready for anything else, but makes no thread so
 * early.
 */
OA_PUBLIC int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                             void *(*function)(void *), void *argument)
{
    at_load();
    struct thread *thread = is_sampling ? new_thread() : NULL;
    if (!thread)
        return OA_HIDDEN_DEFINITION(pthread_create)(id, attributes, function, argument);
    thread->function = function;
    thread->argument = argument;
    int error = OA_HIDDEN_DEFINITION(pthread_create)(id, attributes, run_thread, thread);
    if (error != 0)
        munmap(thread, sizeof *thread);
    return error;
}
