#include "config.h"

#include "delivery.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/output.h"
#include "findings.h"
#include "import.h"
#include "observe/claim.h"
#include "observe/destination.h"
#include "saved.h"
#include "text.h"
#include "values.h"
#include "words.h"

/* The program may have removed the file since it was claimed, or have put its own results there. */
static int open_claimed(const struct oa_snapshot *snapshot)
{
    int file = open(snapshot->path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (file >= 0 || errno != EEXIST)
        return file;
    file = open(snapshot->path, O_RDWR);
    if (file < 0 || oa_claim_is_in(file, snapshot))
        return file;
    close(file);
    errno = EEXIST;
    return -1;
}

/* The file is not emptied first: its start tells the run's other processes that it is taken. */
static bool save(const struct oa_snapshot *snapshot, json_t *report)
{
    const char *path = snapshot->path;
    bool is_stream = oa_output_is_stream(path);
    int file = is_stream ? open(path, O_WRONLY | O_APPEND) : open_claimed(snapshot);
    FILE *out = file >= 0 ? fdopen(file, "w") : NULL;
    bool fits = out && write_json(out, report);
    /* A report from the middle of the run may have been longer. */
    bool saved = fits && fflush(out) == 0 && !ferror(out) &&
                 (is_stream || ftruncate(file, ftello(out)) == 0);
    saved = out && fclose(out) == 0 && saved;
    if (!saved && (fits || !out))
        oa_warn("cannot write '%s': %s; here is the report", path, oa_output_error_text(errno));
    else if (saved && !is_stream && snapshot->rank <= 0 && !snapshot->is_tuning)
        oa_warn("the report, with %s, is in %s",
                plural((int64_t)json_array_size(list_of(report, "findings")), "finding").text,
                path);
    return saved;
}

/* One write, so that the reports of several ranks do not mingle. */
static FILE *buffered(FILE *out)
{
    static char buffer[1 << 20];
    (void)setvbuf(out, buffer, _IOFBF, sizeof buffer);
    return out;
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
    if (strcmp(snapshot->path, OA_PRINT_ON_STDOUT) == 0)
        write_text(buffered(stdout), report, USUAL_ROWS);
    else if (snapshot->path[0] == '\0' || !save(snapshot, report))
        write_text(buffered(stderr), report, USUAL_ROWS);
    json_decref(report);
    return true;
}

static void deliver_problem(const struct oa_snapshot *snapshot)
{
    char lead[40] = "ompalloc: ";
    if (snapshot->rank >= 0)
        (void)snprintf(lead, sizeof lead, "ompalloc: rank %d: ", snapshot->rank);
    json_t *problem = import_problem(snapshot), *finding = finding_for_problem(problem);
    write_finding(buffered(stderr), lead, finding);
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
    if (snapshot->only_problem < 0)
        return deliver_report(snapshot);
    deliver_problem(snapshot);
    return true;
}
