/* ompalloc report: shows saved reports, merged into one. */
#include "../command.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/output.h"
#include "delivery.h"
#include "findings.h"
#include "html.h"
#include "leftovers.h"
#include "observe/report_file.h"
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
    "  -o, --output FILE   write to FILE, which is new or was written by this command\n"
    "  --all               show every row of each table, and not only the first\n";

struct settings {
    enum { AS_TEXT, AS_HTML, AS_JSON } form;
    const char *output;
    bool shows_all;
};

/* How each form begins; see base/output.h. */
static const char *const signatures[] = {[AS_TEXT] = "ompallocreport:*Findings",
                                         [AS_HTML] = "<!DOCTYPEhtml>*-ompallocreport</title>",
                                         [AS_JSON] = OA_REPORT_SIGNATURE "*\"run\":\"\","};

static bool file_has(const char *path, const char *signature)
{
    int file = open(path, O_RDONLY);
    bool has = file < 0 || oa_output_is_own(file, signature);
    if (file >= 0)
        close(file);
    return has;
}

/* The signature of what the output may replace, or NULL after a message. Text and pages can be made
 * again. A merged report may be all that is left of a job, and gives way only to another. */
static const char *signature_to_replace(const struct settings *settings)
{
    const char *path = settings->output;
    if (oa_output_is_stream(path) || file_has(path, signatures[AS_TEXT]))
        return signatures[AS_TEXT];
    if (file_has(path, signatures[AS_HTML]))
        return signatures[AS_HTML];
    bool is_merged = file_has(path, signatures[AS_JSON]);
    if (is_merged && settings->form == AS_JSON)
        return signatures[AS_JSON];
    /* As in "-o *.json", where the first rank's report would be lost. */
    oa_warn("report: '%s' is %s; give --output another name", path,
            is_merged                             ? "a merged report"
            : file_has(path, OA_REPORT_SIGNATURE) ? "the report of a run"
                                                  : "not ompalloc's output, and is left as it is");
    return NULL;
}

/* The whole is made before the file is opened, so that a refusal leaves the file as it was. */
static char *render(json_t *report, const struct settings *settings)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    bool fits = true;
    if (out && settings->form == AS_JSON)
        fits = write_json(out, report);
    else if (out && settings->form == AS_HTML)
        write_html(out, report, settings->shows_all ? SIZE_MAX : ROWS_ON_A_PAGE);
    else if (out)
        write_text(out, report, settings->shows_all ? SIZE_MAX : USUAL_ROWS);
    bool is_whole = out && !ferror(out);
    if (!out || fclose(out) != 0 || !is_whole)
        oa_warn("report: there is no memory for the output");
    else if (fits)
        return text;
    free(text);
    return NULL;
}

static bool put_out(const char *text, const char *path, const char *signature)
{
    int file = path ? oa_output_open(path, signature) : STDOUT_FILENO;
    if (file >= 0 && dprintf(file, "%s", text) >= 0 && close(file) == 0)
        return true;
    oa_warn("report: cannot write '%s': %s", path ? path : "standard output",
            oa_output_error_text(errno));
    return false;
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
            settings.output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        else
            return refuse_option(option, argv);
    }
    if (optind == argc) {
        oa_warn("report: no file is given; try 'ompalloc report --help'");
        return EXIT_USAGE;
    }
    const char *signature = settings.output ? signature_to_replace(&settings) : "";
    if (!signature)
        return EXIT_USAGE;
    json_t *report =
        merge_saved_files("report", argv + optind, drop_leftovers(argv + optind, argc - optind));
    if (!report)
        return EXIT_FAILURE;
    add_findings(report);
    char *text = render(report, &settings);
    bool shown = text && put_out(text, settings.output, signature);
    free(text);
    json_decref(report);
    return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}
