/* ompalloc tune: runs a program once, and plans where its memory goes. */
#include "../command.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "../plan/rules.h"
#include "../report/findings.h"
#include "../report/heads.h"
#include "../report/saved.h"
#include "../report/values.h"
#include "base/output.h"
#include "choice.h"
#include "observe/report_file.h"
#include "output.h"
#include "trial.h"

enum { USUAL_ROWS = 20 };

static const char usage[] =
    "Usage: ompalloc tune [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Runs PROGRAM once, finds its hot arrays, and writes a plan for 'ompalloc run --plan'.\n"
    "Build the program with -g, and give it an input that takes a few seconds.\n"
    "\n"
    "  -o, --output PLAN    write the plan to this file, and not to ompalloc.plan\n"
    "  --fit SPACE=SIZE     plan for a machine with so much memory, as in high_bw=16G\n"
    "  --fit FILE.xml       plan for the machine that 'lstopo FILE.xml' recorded\n"
    "  --limit SPACE=SIZE   give each process no more than this, as in high_bw=2G or 25%\n"
    "  --report FILE.json   also save a report of the run, with the plan, for 'ompalloc report'\n"
    "  --all                show every site, and not only the hottest\n"
    "  --no-offload         keep the libomptarget that PROGRAM was linked with\n";

struct settings {
    const char *plan, *report;
    bool shows_all;
    struct target target;
    struct run_settings run;
};

static bool can_write(const char *path, const char *signature)
{
    int error = path[0] == '\0' ? ENOENT : why_unwritable(path, signature);
    if (error != 0)
        oa_warn("tune: cannot write '%s': %s", path, oa_output_error_text(error));
    return error == 0;
}

static FILE *open_output(const char *path, const char *signature)
{
    int file = oa_output_open(path, signature);
    return file >= 0 ? fdopen(file, "w") : NULL;
}

static bool close_output(FILE *out, const char *path)
{
    bool is_whole = out && !ferror(out);
    if (out && fclose(out) == 0 && is_whole)
        return true;
    oa_warn("tune: cannot write '%s': %s", path, oa_output_error_text(errno));
    return false;
}

static bool save_report(const char *path, json_t *report)
{
    add_findings(report);
    FILE *out = open_output(path, OA_REPORT_SIGNATURE);
    bool fits = out && write_json(out, report);
    return close_output(out, path) && fits;
}

/* A plan that cannot be saved is printed, since the run may have been long. */
static bool make_plan(struct settings *settings, json_t *report)
{
    if (accesses_of(report) == 0) {
        oa_warn("tune: there is no plan, since the program was not seen to use its memory; let it "
                "compute for a second or more, outside a debugger or a sanitizer");
        return false;
    }
    static struct candidates candidates;
    /* libdw would ask a server for what a file lacks. */
    unsetenv("DEBUGINFOD_URLS");
    mark_heads(list_of(report, "sites"));
    measure_target(&settings->target, report);
    find_candidates(&candidates, report);
    choose_places(&candidates, &settings->target);
    mark_planned(&candidates);
    FILE *out = open_output(settings->plan, PLAN_FORMAT);
    if (out)
        write_plan(out, report, &candidates, &settings->target);
    bool is_saved = close_output(out, settings->plan);
    write_summary(stderr, report, &candidates, &settings->target,
                  settings->shows_all ? SIZE_MAX : USUAL_ROWS);
    if (is_saved)
        oa_warn("to follow the plan: ompalloc run --plan %s PROGRAM", settings->plan);
    else
        write_plan(stderr, report, &candidates, &settings->target);
    free_candidates(&candidates);
    return (!settings->report || save_report(settings->report, report)) && is_saved;
}

static int tune(struct settings *settings, char **arguments)
{
    if (!can_write(settings->plan, PLAN_FORMAT) ||
        (settings->report && !can_write(settings->report, OA_REPORT_SIGNATURE)))
        return EXIT_USAGE;
    /* These would hide the default allocator's sites. */
    static const char *const variables[] = {"OMPALLOC_PLAN", "OMPALLOC_PLACE"};
    for (size_t i = 0; i < OA_COUNT(variables); i++)
        unsetenv(variables[i]);
    const char *beside = oa_output_is_stream(settings->plan) ? "ompalloc.plan" : settings->plan;
    struct trial trial = run_trial(beside, &settings->run, arguments);
    bool succeeded = !trial.is_last || (trial.report && make_plan(settings, trial.report));
    json_decref(trial.report);
    return trial.status != 0 || succeeded ? trial.status : EXIT_FAILURE;
}

int command_tune(int argc, char **argv)
{
    static const struct option options[] = {
        {"all", no_argument, NULL, 'a'},          {"fit", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},         {"limit", required_argument, NULL, 'l'},
        {"no-offload", no_argument, NULL, 'n'},   {"output", required_argument, NULL, 'o'},
        {"report", required_argument, NULL, 'r'}, {0}};
    static struct settings settings = {.plan = "ompalloc.plan", .run.allocator = "default"};
    json_set_alloc_funcs(allocate_or_exit, free);
    for (int option; (option = getopt_long(argc, argv, "+:ho:", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'a' || option == 'n')
            *(option == 'a' ? &settings.shows_all : &settings.run.keeps_offload) = true;
        else if (option == 'o' || option == 'r')
            *(option == 'o' ? &settings.plan : &settings.report) =
                strcmp(optarg, "-") == 0 ? "/dev/stdout" : optarg;
        else if (option != 'f' && option != 'l')
            return refuse_option(option, argv);
        else if (!(option == 'f' ? add_fit : add_limit)(&settings.target, optarg))
            return EXIT_USAGE;
    }
    if (optind == argc) {
        oa_warn("tune: no program is given; try 'ompalloc tune --help'");
        return EXIT_USAGE;
    }
    return tune(&settings, argv + optind);
}
