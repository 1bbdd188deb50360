/* ompalloc report: shows saved reports, merged into one. */
#include "../command.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "delivery.h"
#include "findings.h"
#include "html.h"
#include "observe/destination.h"
#include "saved.h"
#include "text.h"
#include "values.h"

enum { ROWS_ON_A_PAGE = 100 };

static const char usage[] =
    "Usage: ompalloc report [OPTION]... FILE...\n"
    "Prints the reports that 'ompalloc run --report=FILE.json' saved. Several, such as those of\n"
    "MPI ranks, are merged into one.\n"
    "\n"
    "  --html              write one self-contained page, with charts\n"
    "  --json              write the merged report, which can be read again\n"
    "  -o, --output FILE   write to FILE and not to standard output\n"
    "  --all               show every row of each table, and not only the first\n";

struct settings {
    enum { AS_TEXT, AS_HTML, AS_JSON } form;
    const char *output;
    bool shows_all;
};

static json_t *read_all(char **paths, int count)
{
    struct merger merger = merger_start();
    struct oa_complaint complaint;
    int done = 0;
    while (done < count && add_saved_file(&merger, paths[done], &complaint))
        done++;
    json_t *report = merger_finish(&merger);
    if (done == count)
        return report;
    oa_warn("report: cannot read '%s': %s", paths[done], complaint.text);
    json_decref(report);
    return NULL;
}

static bool show(json_t *report, const struct settings *settings)
{
    bool shown = !settings->output || freopen(settings->output, "w", stdout);
    if (shown && settings->form == AS_JSON && !write_json(stdout, report))
        return false;
    if (shown && settings->form == AS_HTML)
        write_html(stdout, report, settings->shows_all ? SIZE_MAX : ROWS_ON_A_PAGE);
    if (shown && settings->form == AS_TEXT)
        write_text(stdout, report, settings->shows_all ? SIZE_MAX : USUAL_ROWS);
    if (shown && fflush(stdout) == 0 && !ferror(stdout))
        return true;
    oa_warn("report: cannot write '%s': %s",
            settings->output ? settings->output : "standard output", strerror(errno));
    return false;
}

/* As in "-o *.json", where the first rank's report would be lost. */
static bool would_overwrite_a_report(const struct settings *settings)
{
    struct stat facts;
    if (!settings->output || stat(settings->output, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    json_t *old =
        facts.st_size <= MOST_FILE_BYTES ? json_load_file(settings->output, 0, NULL) : NULL;
    bool is_original = text_is(old, "format", OA_REPORT_FORMAT) && has_text(old, "run");
    json_decref(old);
    return is_original;
}

const char *report_absence(void)
{
    return NULL;
}

int command_report(int argc, char **argv)
{
    /* --snapshot is for the library alone. */
    static const struct option options[] = {{"all", no_argument, NULL, 'a'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"html", no_argument, NULL, 'p'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"snapshot", required_argument, NULL, 'l'},
                                            {"output", required_argument, NULL, 'o'},
                                            {0}};
    json_set_alloc_funcs(allocate_or_exit, free);
    struct settings settings = {AS_TEXT, NULL, false};
    for (int option; (option = getopt_long(argc, argv, ":ho:", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'l')
            return deliver_snapshot((int)strtol(optarg, NULL, 10)) ? EXIT_SUCCESS : EXIT_FAILURE;
        if (option == 'a')
            settings.shows_all = true;
        else if (option == 'p' || option == 'j')
            settings.form = option == 'p' ? AS_HTML : AS_JSON;
        else if (option == 'o')
            settings.output = optarg;
        else
            return refuse_option(option, argv);
    }
    if (optind == argc) {
        oa_warn("report: no file is given; try 'ompalloc report --help'");
        return EXIT_USAGE;
    }
    if (would_overwrite_a_report(&settings)) {
        oa_warn("report: '%s' is the report of a run; give --output another name", settings.output);
        return EXIT_USAGE;
    }
    json_t *report = read_all(argv + optind, argc - optind);
    if (!report)
        return EXIT_FAILURE;
    add_findings(report);
    bool shown = show(report, &settings);
    json_decref(report);
    return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}
