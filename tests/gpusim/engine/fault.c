/* Ends a launch early, and says which thread was where. */
#include "gpu.h"

#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_CALLERS_SHOWN = 6, SIGNAL_STACK_BYTES = 64 << 10 };

static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static sigjmp_buf escape;
static enum gpusim_status outcome;
static int caught_signal;
static uintptr_t caught_address;

void complain(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "gpusim: %s\n", line);
}

static const char *function_at(uint32_t site)
{
    const char *name = "a function";
    for (uint64_t i = 0; i < gpu.object->function_count; i++)
        if (gpu.object->functions[i].first_site <= site)
            name = gpu.object->functions[i].name;
    return name;
}

void describe_place(const struct lane *lane, lane_mask lanes, const char *doing)
{
    complain("  team %" PRIu64 ", warp %u, lanes %#" PRIx64 ": %s in %s", lane->warp->team->number,
             lane->thread / gpu.lanes, lanes, doing, function_at(lane->site));
    /* The outermost call is the one that unpacks the kernel's arguments. */
    const struct frame *frame = lane->frame;
    for (int i = 0; i < MOST_CALLERS_SHOWN && frame->depth > 1; i++, frame = frame->caller)
        complain("    called from %s", function_at(frame->site));
}

void abandon(enum gpusim_status status)
{
    outcome = status;
    siglongjmp(escape, 1);
}

void fail(enum gpusim_status status, const struct lane *lane, const char *format, ...)
{
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    complain("%s: %s", gpu.entry->name, reason);
    if (lane)
        describe_place(lane, lane->bit, "stopped");
    abandon(status);
}

static void catch_signal(int number, siginfo_t *information, void *context)
{
    (void)context;
    caught_address = (uintptr_t)information->si_addr;
    if (number == SIGSEGV && !is_private(caught_address) && gpu.launch.reach &&
        gpu.launch.reach(caught_address))
        return;
    caught_signal = number;
    abandon(GPUSIM_BAD_ADDRESS);
}

static _Noreturn void explain_signal(void)
{
    int number = caught_signal;
    caught_signal = 0;
    if (number == SIGFPE)
        fail(GPUSIM_MISUSE, gpu.lane, "an integer division has no result");
    if (number == SIGILL)
        fail(GPUSIM_MISUSE, gpu.lane, "it jumped to something that is not code");
    if (is_private(caught_address))
        fail(GPUSIM_BAD_ADDRESS, gpu.lane, "a stack of %d KiB has overflowed", STACK_BYTES >> 10);
    fail(GPUSIM_BAD_ADDRESS, gpu.lane,
         "illegal address %#" PRIxPTR ": not device memory, or read-only", caught_address);
}

enum gpusim_status run_guarded(void (*function)(void))
{
    enum { COUNT = sizeof signals / sizeof *signals };
    static char signal_stack[SIGNAL_STACK_BYTES];
    static struct sigaction former_actions[COUNT];
    static stack_t former_stack;
    static sigset_t former_mask;

    /* The fiber's own stack may be what has run out. */
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &former_stack);
    struct sigaction action = {.sa_sigaction = catch_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int i = 0; i < COUNT; i++)
        sigaddset(&action.sa_mask, signals[i]);
    for (int i = 0; i < COUNT; i++)
        sigaction(signals[i], &action, &former_actions[i]);
    pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, &former_mask);

    outcome = GPUSIM_OK;
    if (sigsetjmp(escape, true) == 0)
        function();
    else if (caught_signal)
        explain_signal();

    pthread_sigmask(SIG_SETMASK, &former_mask, NULL);
    for (int i = 0; i < COUNT; i++)
        sigaction(signals[i], &former_actions[i], NULL);
    sigaltstack(&former_stack, NULL);
    return outcome;
}
