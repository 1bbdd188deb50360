#include "config.h"

#include "delivery.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "findings.h"
#include "import.h"
#include "observe/destination.h"
#include "saved.h"
#include "text.h"
#include "values.h"
#include "words.h"

/* The file is not emptied first: its start tells the run's other processes that it is taken. */
static bool save(const char *path, json_t *report)
{
    bool is_stream = oa_path_is_stream(path);
    int file = open(path, O_WRONLY | O_CREAT | (is_stream ? O_APPEND : 0), 0666);
    FILE *out = file >= 0 ? fdopen(file, "w") : NULL;
    bool fits = out && write_json(out, report);
    bool saved = fits && fflush(out) == 0 && !ferror(out) &&
                 (is_stream || ftruncate(file, ftello(out)) == 0);
    saved = out && fclose(out) == 0 && saved;
    if (!saved && (fits || !out))
        oa_warn("cannot write '%s': %s; here is the report", path, strerror(errno));
    return saved;
}

static bool deliver_report(const struct oa_snapshot *snapshot)
{
    struct oa_complaint complaint;
    json_t *report = import_report(snapshot, &complaint);
    if (!report) {
        oa_warn("no report: %s", complaint.text);
        return false;
    }
    add_findings(report);
    if (snapshot->path[0] == '\0' || !save(snapshot->path, report))
        write_text(stderr, report, USUAL_ROWS);
    else if (snapshot->rank <= 0 && !oa_path_is_stream(snapshot->path))
        oa_warn("the report, with %s, is in %s",
                plural((int64_t)json_array_size(list_of(report, "findings")), "finding").text,
                snapshot->path);
    json_decref(report);
    return true;
}

static void deliver_problem(const struct oa_snapshot *snapshot)
{
    char lead[40] = "ompalloc: ";
    if (snapshot->rank >= 0)
        (void)snprintf(lead, sizeof lead, "ompalloc: rank %d: ", snapshot->rank);
    json_t *problem = import_problem(snapshot), *finding = finding_for_problem(problem);
    write_finding(stderr, lead, finding);
    json_decref(finding);
    json_decref(problem);
}

bool deliver_snapshot(int file)
{
    const struct oa_snapshot *snapshot = open_snapshot(file);
    if (!snapshot) {
        oa_warn(
            "no report: the program's libompalloc is not that of this command, " PACKAGE_STRING);
        return false;
    }
    /* One write, so that the reports of several ranks do not mingle. */
    static char buffer[1 << 20];
    (void)setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    if (snapshot->only_problem < 0)
        return deliver_report(snapshot);
    deliver_problem(snapshot);
    return true;
}
