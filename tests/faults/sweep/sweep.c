#include "sweep.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_HELD = 4096, RUN_SECONDS = 20, TEXT_SIZE = 2048 };

/* A thread that got no cache takes its records from another pool, which may need chunks of its own.
 * A workload's regions are no smaller than this. */
#define RECORDS_SLACK ((long)MIB)

static const char may_abort[] = "may abort\n";

/* ---- Inside a run ---- */

static struct {
    void *block;
    size_t size;
} held[MOST_HELD];
static size_t held_count;

struct outcome {
    struct ledger ledger;
    long locked_bytes, files;
    bool loses_addresses, loses_locks;
};

void allow_abort(void)
{
    dprintf(STDERR_FILENO, "%s", may_abort);
}

bool succeeds_at(const char *file, int line, oa_status status)
{
    if (status != OA_OK && !faults_are_on())
        fail_at(file, line, "with no fault on: %s", oa_status_text(status));
    return status == OA_OK;
}

void *hold_at(const char *file, int line, void *block, size_t size, oa_allocator allocator)
{
    if (!block && succeeds_at(file, line, oa_last_status()))
        fail_at(file, line, "NULL came without a status");
    if (!block)
        return NULL;
    oa_allocator owner = oa_owner(block);
    if (owner != allocator && !(owner == oa_default_mem_alloc && faults_are_on()))
        fail_at(file, line, "the block is from allocator %#lx, not %#lx", owner, allocator);
    CHECK(held_count < MOST_HELD);
    /* Filling all of a large block would take most of the time. */
    held[held_count].size = size < 16 * KIB ? size : 16 * KIB;
    held[held_count].block = fill(block, held[held_count].size, held_count);
    held_count++;
    return block;
}

static void check_held(size_t index)
{
    if (!is_intact(held[index].block, held[index].size, index))
        FAIL("block %zu has lost its contents", index);
    held[index].block = NULL;
}

void let_go(void *block)
{
    for (size_t i = 0; block && i < held_count; i++)
        if (held[i].block == block)
            check_held(i);
}

void drop(void *block)
{
    let_go(block);
    oa_free(block);
}

void drop_all(void)
{
    for (; held_count > 0; held_count--)
        drop(held[held_count - 1].block);
}

static long count_files(void)
{
    long count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* A leaf is kept for each GiB of addresses that has ever held a block, which is a matter of chance.
 */
static long bytes_in_page_map(void)
{
    enum { LEAVES = 1 << 18, LEAF_BYTES = 4 << 20 };
    void *const *root = dlsym(RTLD_NEXT, "oa_private_page_map");
    long bytes = 0;
    CHECK(root);
    for (size_t i = 0; i < LEAVES; i++)
        bytes += root[i] ? LEAF_BYTES : 0;
    return bytes;
}

static void run_workload(void (*workload)(void))
{
    workload();
    drop_all();
    oa_trim();
    end_faults();
    take_messages();
    workload();
    drop_all();
    oa_trim();
    if (take_messages() != 0)
        FAIL("there was a message after the fault had passed");
    ledger.mapped_bytes -= bytes_in_page_map();
    struct outcome outcome = {ledger, (long)locked_bytes(), count_files(), has_failed("munmap"),
                              has_failed("munmap") || has_failed("munlock")};
    CHECK(write(STDOUT_FILENO, &outcome, sizeof outcome) == sizeof outcome);
    _exit(0);
}

/* ---- Outside ---- */

struct run {
    char setting[48], errors[TEXT_SIZE];
    int status;
    bool finished;
    struct outcome outcome;
};

/* The same command line again. */
static void execute_self(void)
{
    char line[TEXT_SIZE] = "", *arguments[4] = {line};
    FILE *file = fopen("/proc/self/cmdline", "r");
    CHECK(file && fread(line, 1, sizeof line - 1, file) > 0 && fclose(file) == 0);
    for (size_t i = 1; i + 1 < COUNT(arguments); i++)
        arguments[i] = strchr(arguments[i - 1], '\0') + 1;
    execv("/proc/self/exe", arguments);
    FAIL("cannot start a run");
}

static struct run start_run(long call, int kind)
{
    struct run run = {0};
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);
    snprintf(run.setting, sizeof run.setting, "FAULT=%ld %d", call, kind);
    IN_CHILD (run.status) {
        CHECK(dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0);
        alarm(RUN_SECONDS);
        putenv(strdup(run.setting));
        execute_self();
    }
    run.finished =
        run.status == 0 && pread(output, &run.outcome, sizeof run.outcome, 0) == sizeof run.outcome;
    CHECK(pread(errors, run.errors, sizeof run.errors - 1, 0) >= 0);
    close(output);
    close(errors);
    return run;
}

static bool aborted_with_a_reason(const struct run *run)
{
    const char *allowed = strstr(run->errors, may_abort), *fault = strstr(run->errors, "failing ");
    /* A second permission belongs to the round without faults. */
    return was_aborted(run->status) && allowed && !strstr(allowed + 1, may_abort) && fault &&
           strstr(fault, "\nompalloc: ");
}

static const char *leak_of(const struct outcome *outcome, const struct outcome *clean)
{
    long excess = outcome->ledger.mapped_bytes - clean->ledger.mapped_bytes;
    /* jemalloc keeps all addresses that it was given, and asks for more after a refusal. */
    const char *provider = getenv("OMPALLOC_PROVIDER");
    bool keeps_addresses = provider && strcmp(provider, "jemalloc") == 0;
    if (excess >= RECORDS_SLACK && !outcome->loses_addresses && !keeps_addresses)
        return "mapped memory has leaked";
    if (outcome->ledger.heap_blocks > clean->ledger.heap_blocks)
        return "a malloc block has leaked";
    if (outcome->locked_bytes > clean->locked_bytes && !outcome->loses_locks)
        return "memory has stayed locked";
    return outcome->files > clean->files ? "a file has stayed open" : NULL;
}

static bool survives(long call, int kind, const struct outcome *clean)
{
    struct run run = start_run(call, kind);
    if (run.status == W_EXITCODE(EXIT_NOTHING_NEW, 0) ||
        (kind != FAULT_INTERRUPTED && aborted_with_a_reason(&run)))
        return true;
    const char *fault = run.finished              ? leak_of(&run.outcome, clean)
                        : WIFSIGNALED(run.status) ? strsignal(WTERMSIG(run.status))
                                                  : "it failed";
    if (!fault)
        return true;
    for (char *end = run.errors; (end = strchr(end, '\n'));)
        *end = '|';
    dprintf(STDERR_FILENO, "%s: %s: %s\n", run.setting, fault, run.errors);
    return false;
}

static struct outcome run_cleanly(void)
{
    struct run run = start_run(0, FAULT_ONCE);
    if (!run.finished)
        FAIL("without any fault, the status is %#x:\n%s", run.status, run.errors);
    return run.outcome;
}

/* From this the suite sees that some workload reaches each call. */
static void log_calls(const struct ledger *clean)
{
    FILE *log = fopen("calls.txt", "a");
    CHECK(log);
    fprintf(log, "calls %ld\n", clean->calls);
    for (size_t i = 0; call_name(i); i++)
        fprintf(log, "%s %s\n", clean->reached >> i & 1 ? "reached" : "missed", call_name(i));
    CHECK(fclose(log) == 0);
}

void sweep(void (*workload)(void))
{
    if (getenv("FAULT"))
        run_workload(workload);
    /* Each run has its own alarm. */
    alarm(0);
    struct outcome clean = run_cleanly();
    log_calls(&clean.ledger);
    long failures = 0;
    for (long call = 1; call <= clean.ledger.calls; call++)
        for (int kind = 0; kind < FAULT_KINDS; kind++)
            failures += !survives(call, kind, &clean);
    if (failures != 0)
        FAIL("%ld runs failed, over %ld calls", failures, clean.ledger.calls);
}
