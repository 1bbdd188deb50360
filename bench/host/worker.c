/* The worker's command line and its answer; bench/driver/suite.h gives the protocol. */
#include "calls.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: LD_PRELOAD=LIBRARY worker [WORKLOAD] [SETTING=VALUE]...\n"
    "Workloads: pair churn first-byte calloc batch trees strings realloc scratch handoff cycle\n"
    "           create resident phases unused start\n"
    "  interface=omp|malloc|memkind   the functions to call (omp)\n"
    "  milliseconds=N                 length of the timed part (1000)\n"
    "  warm_up=N                      milliseconds of the same work before it (20)\n"
    "  threads=N live=N               threads (1), and live blocks in each (1000)\n"
    "  smallest=N largest=N           block sizes in bytes (64, and smallest)\n"
    "  null=1 high_bw=1               a predefined allocator other than the default\n"
    "  alignment=N pool_size=N nearest=1 pinned=1   traits\n"
    "  allocators=N                   keep this many allocators alive\n"
    "  report=1                       as under ompalloc run --report\n"
    "  cpu_time=1                     leave out the time in which a thread does not run\n"
    "  instructions=1 stores=1        count these inside the library, with callgrind\n";

static _Noreturn void answer_and_exit(const char *key, const char *text, int status)
{
    printf("%s %s\n", key, text);
    fflush(stdout);
    /* Other threads may be inside the library, so its destructors must not run. */
    _exit(status);
}

void fail(const char *reason)
{
    answer_and_exit("note", reason, EXIT_FAILURE);
}

void unavailable(const char *reason)
{
    answer_and_exit("unavailable", reason, EXIT_SUCCESS);
}

static _Noreturn void refuse(const char *word)
{
    fprintf(stderr, "worker: cannot use '%s'\n%s", word, usage);
    exit(EXIT_USAGE);
}

static bool is(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

static void apply_setting(struct job *job, const char *word)
{
    const struct {
        const char *prefix;
        size_t *value;
    } numbers[] = {{"milliseconds=", &job->milliseconds},
                   {"warm_up=", &job->warm_up},
                   {"threads=", &job->threads},
                   {"live=", &job->live},
                   {"smallest=", &job->smallest},
                   {"largest=", &job->largest},
                   {"null=", &job->null},
                   {"high_bw=", &job->high_bw},
                   {"alignment=", &job->alignment},
                   {"nearest=", &job->nearest},
                   {"pool_size=", &job->pool_size},
                   {"pinned=", &job->pinned},
                   {"allocators=", &job->allocators},
                   {"report=", &job->report},
                   {"cpu_time=", &job->cpu_time},
                   {"instructions=", &job->instructions},
                   {"stores=", &job->stores}};
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++) {
        size_t length = strlen(numbers[index].prefix);
        if (strncmp(word, numbers[index].prefix, length) != 0)
            continue;
        char *end = NULL;
        *numbers[index].value = strtoul(word + length, &end, 10);
        if (*end || *numbers[index].value == 0 || *numbers[index].value > UINT32_MAX)
            refuse(word);
        return;
    }
    if (is(word, "interface=omp"))
        job->interface = INTERFACE_OMP;
    else if (is(word, "interface=malloc"))
        job->interface = INTERFACE_MALLOC;
    else if (is(word, "interface=memkind"))
        job->interface = INTERFACE_MEMKIND;
    else
        refuse(word);
}

/* The addresses are those that the calls jump to, since the worker is position-independent. */
static void report_library(enum interface interface)
{
    void *const omp[] = {omp_alloc,   omp_free,           omp_calloc,
                         omp_realloc, omp_init_allocator, omp_destroy_allocator,
                         NULL};
    void *const memkind[] = {memkind_malloc, memkind_free, memkind_calloc, memkind_realloc, NULL};
    void *const plain[] = {malloc, free, calloc, realloc, memalign, NULL};
    void *const *functions = plain;
    if (interface != INTERFACE_MALLOC)
        functions = interface == INTERFACE_OMP ? omp : memkind;

    Dl_info first;
    if (!functions[0] || !dladdr(functions[0], &first))
        fail("no loaded library has these functions");
    for (; *functions; functions++) {
        Dl_info other;
        if (!dladdr(*functions, &other) || other.dli_fbase != first.dli_fbase)
            fail("the functions come from more than one library");
    }
    printf("library %s\n", first.dli_fname);
    fflush(stdout);
}

static double run_workload(const struct job *job, const char *name)
{
    static const struct {
        const char *name;
        round_function *prepare;
        round_function *round;
    } timed[] = {{"pair", NULL, pair_round},
                 {"churn", fill_slots, churn_round},
                 {"calloc", fill_slots, calloc_round},
                 {"batch", NULL, batch_round},
                 {"realloc", NULL, realloc_round},
                 {"handoff", NULL, produce_round},
                 {"trees", NULL, tree_round},
                 {"strings", NULL, string_round},
                 {"first-byte", fill_first_bytes, first_byte_round}};
    for (size_t index = 0; index < sizeof timed / sizeof *timed; index++)
        if (is(name, timed[index].name))
            return (is_being_counted() ? run_counted_rounds : time_rounds)(
                job, timed[index].prepare, timed[index].round);
    if (is(name, "scratch"))
        return time_rounds(job, NULL, scratch_round) / 1000;
    if (is(name, "resident"))
        return bytes_per_block(job);
    if (is(name, "phases"))
        return mebibytes_after_phases(job);

    if (job->interface != INTERFACE_OMP)
        refuse(name);
    if (is(name, "cycle") && job->allocators)
        return time_rounds(job, NULL, cycle_round);
    if (is(name, "create"))
        return time_rounds(job, NULL, create_round);
    if (is(name, "unused"))
        return mebibytes_of_unused_allocators(job);
    if (is(name, "start"))
        return time_start(job);
    refuse(name);
}

/* The library reads its variables as it is loaded. */
static void start_with(const char *variable, const char *value, char **arguments)
{
    if (getenv(variable))
        return;
    setenv(variable, value, 1);
    execv("/proc/self/exe", arguments);
    fail("cannot start again with a variable set");
}

int main(int argc, char **argv)
{
    struct job job = {
        .milliseconds = 1000, .warm_up = 20, .threads = 1, .live = 1000, .smallest = 64};
    const char *workload = NULL;
    for (int index = 1; index < argc; index++) {
        if (is(argv[index], "--help"))
            return fputs(usage, stdout) == EOF;
        if (strchr(argv[index], '='))
            apply_setting(&job, argv[index]);
        else if (workload)
            refuse(argv[index]);
        else
            workload = argv[index];
    }
    if (job.largest < job.smallest)
        job.largest = job.smallest;

    if (job.report)
        start_with("OMPALLOC_REPORT", "/dev/null", argv);
    if (job.interface == INTERFACE_MALLOC)
        start_with("OMPALLOC_MALLOC", job.high_bw ? "high_bw" : "default", argv);

    /* The whole program whose start is timed. */
    if (workload && is(workload, "once") && omp_alloc) {
        omp_free(checked(omp_alloc(job.smallest, DEFAULT_MEM_ALLOC)), DEFAULT_MEM_ALLOC);
        return EXIT_SUCCESS;
    }
    report_library(job.interface);
    if (workload && (job.instructions || job.stores) && !is_being_counted()) {
        printf("exact %.4f\n", count_events(&job, argv));
    } else if (workload) {
        choose_allocator(&job);
        printf("value %.4f\n", run_workload(&job, workload));
    }
    return EXIT_SUCCESS;
}
