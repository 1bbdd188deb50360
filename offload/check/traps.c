#include "offload/check/traps.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "offload/check/instruction.h"

/* Each page that is let go may split a mapping of the kernel's, and those are limited. */
enum { PAGE = 4096, MOST_RUNS = 4096, MOST_LET_GO = 8192, LEAST_STEPS = 16, MOST_OPEN = 64 };
enum { SINGLE_STEP = 0x100, FAULT_WAS_WRITE = 0x2 };

/* The handlers touch only this, and nothing that could share a page with the program's data. */
static struct {
    atomic_flag lock;
    const struct oa_judge *judge; /* NULL unless armed */
    struct run {
        struct oa_range pages;
        size_t steps;
    } runs[MOST_RUNS];
    size_t run_count, faults, let_go;
    uintptr_t open[MOST_OPEN]; /* for a single step; any thread's step closes them all */
    size_t open_count;
    uintptr_t latest_stray;
    struct sigaction earlier_fault, earlier_step;
    bool keeps_signals;
} traps = {.lock = ATOMIC_FLAG_INIT};

static void take_lock(void)
{
    while (atomic_flag_test_and_set_explicit(&traps.lock, memory_order_acquire))
        sched_yield();
}

static void drop_lock(void)
{
    atomic_flag_clear_explicit(&traps.lock, memory_order_release);
}

static bool protect(struct oa_range pages, bool is_open)
{
    return mprotect((void *)pages.begin, oa_range_size(pages),
                    is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

const char *oa_traps_obstacle(void)
{
    if (dlsym(RTLD_DEFAULT, "__asan_init") || dlsym(RTLD_DEFAULT, "__tsan_init") ||
        dlsym(RTLD_DEFAULT, "__msan_init"))
        return "under a sanitizer";
    if (dlsym(RTLD_DEFAULT, "_vgnU_freeres"))
        return "under Valgrind";
    char line[128];
    bool is_traced = false;
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status))
        is_traced |= strncmp(line, "TracerPid:", 10) == 0 && strtol(line + 10, NULL, 10) != 0;
    if (status)
        (void)fclose(status);
    if (is_traced)
        return "under a debugger";
    return oa_instructions_start() ? NULL : "without the library Zydis";
}

/* ---- The handlers ---- */

static void pass_on(const struct sigaction *earlier, int number, siginfo_t *info, void *context)
{
    if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
        /* A fault comes again by itself, with its own address. */
        sigaction(number, earlier, NULL);
        if (number != SIGSEGV || info->si_code <= 0)
            (void)raise(number);
    } else if (earlier->sa_flags & SA_SIGINFO) {
        earlier->sa_sigaction(number, info, context);
    } else {
        earlier->sa_handler(number);
    }
}

static struct run *run_with(uintptr_t address)
{
    size_t low = 0, high = traps.judge ? traps.run_count : 0, count = high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (traps.runs[middle].pages.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && traps.runs[low].pages.begin <= address ? &traps.runs[low] : NULL;
}

static void let_go(struct oa_range pages)
{
    size_t kept = 0;
    for (size_t i = 0; i < traps.open_count; i++)
        if (!oa_range_has(pages, traps.open[i]))
            traps.open[kept++] = traps.open[i];
    traps.open_count = kept;
    traps.judge->let_go(pages);
}

static void handle(struct run *run, uintptr_t address, greg_t *registers)
{
    struct oa_range page = oa_range_at(address & -(uintptr_t)PAGE, PAGE);
    bool is_last = traps.let_go >= MOST_LET_GO || !protect(page, true);
    if (is_last)
        protect(run->pages, true);
    bool writes = registers[REG_ERR] & FAULT_WAS_WRITE;
    struct oa_instruction instruction =
        oa_instruction_at((const uint8_t *)registers[REG_RIP], writes);
    /* An unknown width is the least for a read and the most for a write, to raise no alarm. */
    size_t width = instruction.width ? instruction.width : writes ? 64 : 1;
    traps.judge->access(&(struct oa_access){{address, oa_min(address + width, page.end)},
                                            !writes || instruction.modifies,
                                            writes,
                                            (uintptr_t)registers[REG_RIP],
                                            (uintptr_t)registers[REG_RSP]});
    traps.faults++;
    if (is_last || run->steps == 0 || traps.open_count == MOST_OPEN) {
        traps.let_go++;
        let_go(is_last ? run->pages : page);
        return;
    }
    run->steps--;
    traps.open[traps.open_count++] = page.begin;
    registers[REG_EFL] |= SINGLE_STEP;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    uintptr_t address = (uintptr_t)info->si_addr;
    take_lock();
    struct run *run = info->si_code == SEGV_ACCERR ? run_with(address) : NULL;
    /* Another thread may have disarmed since the fault. Then the second try succeeds. */
    bool is_ours = run || (info->si_code == SEGV_ACCERR && address != traps.latest_stray);
    if (run)
        handle(run, address, ((ucontext_t *)context)->uc_mcontext.gregs);
    else
        traps.latest_stray = is_ours ? address : 0;
    drop_lock();
    if (!is_ours)
        pass_on(&traps.earlier_fault, number, info, context);
}

static void on_step(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != TRAP_TRACE || !(registers[REG_EFL] & SINGLE_STEP)) {
        pass_on(&traps.earlier_step, number, info, context);
        return;
    }
    registers[REG_EFL] &= ~(greg_t)SINGLE_STEP;
    take_lock();
    while (traps.open_count > 0)
        protect(oa_range_at(traps.open[--traps.open_count], PAGE), false);
    drop_lock();
}

/* The handlers stay, since a thread may have faulted just before a disarming. */
static void install(int number, void (*handler)(int, siginfo_t *, void *),
                    struct sigaction *earlier)
{
    struct sigaction ours = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART},
                     found;
    sigfillset(&ours.sa_mask);
    sigaction(number, &ours, &found);
    if (found.sa_sigaction != handler)
        *earlier = found;
}

/* ---- Arming ---- */

void oa_traps_add(struct oa_range range)
{
    struct oa_range pages = {range.begin & -(uintptr_t)PAGE, oa_round_up(range.end, PAGE)};
    struct oa_range *last = traps.run_count > 0 ? &traps.runs[traps.run_count - 1].pages : NULL;
    if (last && pages.begin >= last->begin && pages.begin <= last->end)
        last->end = oa_max(last->end, pages.end);
    else if (traps.run_count < MOST_RUNS)
        traps.runs[traps.run_count++].pages = pages;
}

static int by_address(const void *left, const void *right)
{
    const struct run *first = left, *second = right;
    return (first->pages.begin > second->pages.begin) - (first->pages.begin < second->pages.begin);
}

/* A thread that has either signal blocked would be killed by it. */
static bool take_signals(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (sigismember(&blocked, SIGSEGV) || sigismember(&blocked, SIGTRAP))
        return false;
    install(SIGSEGV, on_fault, &traps.earlier_fault);
    install(SIGTRAP, on_step, &traps.earlier_step);
    return true;
}

void oa_traps_keep_signals(void)
{
    traps.keeps_signals = take_signals();
}

void oa_traps_arm(const struct oa_judge *judge, size_t steps)
{
    bool may_trap = traps.run_count > 0 && (traps.keeps_signals || take_signals());
    size_t count = may_trap ? traps.run_count : 0;
    qsort(traps.runs, count, sizeof *traps.runs, by_address);
    traps.run_count = 0;
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        oa_traps_add(traps.runs[i].pages);
    take_lock();
    for (size_t i = 0; i < traps.run_count; i++)
        traps.runs[i].steps = oa_max(steps / traps.run_count, LEAST_STEPS);
    traps.judge = judge;
    traps.latest_stray = 0;
    drop_lock();
    /* A rehearsal may protect the very stack that it runs on, so the lock is free by now. */
    for (size_t i = 0; i < traps.run_count; i++)
        protect(traps.runs[i].pages, false);
}

size_t oa_traps_disarm(void)
{
    take_lock();
    size_t faults = traps.faults;
    for (size_t i = 0; traps.judge && i < traps.run_count; i++)
        protect(traps.runs[i].pages, true);
    traps.judge = NULL;
    traps.run_count = traps.open_count = traps.faults = traps.let_go = 0;
    drop_lock();
    return faults;
}
