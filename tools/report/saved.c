#include "saved.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "observe/report_file.h"
#include "values.h"

static oa_status check_header(json_t *report, struct oa_complaint *complaint)
{
    double version = json_number_value(json_object_get(report, "version"));
    if (!text_is(report, "format", OA_REPORT_FORMAT))
        return oa_complain(complaint, OA_BAD_ARGUMENT, "it is JSON, but not a report of ompalloc");
    if (version > OA_REPORT_VERSION)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "its format is version %g, and this ompalloc reads up to %d", version,
                           OA_REPORT_VERSION);
    if (version != OA_REPORT_VERSION)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "'version' is missing, or is no version");
    if (json_object_get(report, "unfinished"))
        return oa_complain(complaint, OA_UNAVAILABLE,
                           "process %" PRId64 " has not written it: it still runs (SIGUSR2 asks it "
                           "for a report), or it ended by SIGKILL or _exit",
                           count_of(report, "unfinished"));
    return OA_OK;
}

static json_t *load_text(const char *text, size_t size, struct oa_complaint *complaint)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t skipped = size >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *report = json_loadb(text + skipped, size - skipped, JSON_REJECT_DUPLICATES, &error);
    if (report)
        return report;
    if (size == 0)
        oa_complain(complaint, OA_BAD_ARGUMENT, "it is empty");
    else if (json_error_code(&error) == json_error_premature_end_of_input && error.position > 0 &&
             (size_t)error.position == size - skipped)
        oa_complain(complaint, OA_BAD_ARGUMENT, "it is cut short at line %d", error.line);
    else
        oa_complain(complaint, OA_BAD_ARGUMENT, "it is not JSON in UTF-8: line %d: %s", error.line,
                    error.text);
    return NULL;
}

json_t *load_saved_file(const char *path, struct oa_complaint *complaint)
{
    /* Pages that are not filled cost nothing. */
    char *text = allocate_or_exit(MOST_FILE_BYTES + 1);
    bool is_piped = strcmp(path, "-") == 0;
    FILE *file = is_piped ? stdin : fopen(path, "r");
    size_t size = file ? fread(text, 1, MOST_FILE_BYTES + 1, file) : 0;
    json_t *report = NULL;
    if (!file || ferror(file))
        oa_complain(complaint, OA_BAD_ARGUMENT, "%s", strerror(errno));
    else if (size > MOST_FILE_BYTES)
        oa_complain(complaint, OA_TOO_MANY, "it is larger than %d MiB, which no report is",
                    MOST_FILE_BYTES >> 20);
    else
        report = load_text(text, size, complaint);
    if (file && !is_piped)
        (void)fclose(file);
    free(text);
    return report;
}

/* Takes REPORT, which is NULL if it could not be loaded. */
static oa_status add_loaded(struct merger *merger, json_t *report, struct oa_complaint *complaint)
{
    oa_status status = report ? check_header(report, complaint) : OA_BAD_ARGUMENT;
    if (status == OA_OK && !merger_add(merger, report, complaint))
        status = OA_BAD_ARGUMENT;
    json_decref(report);
    return status;
}

bool add_saved_text(struct merger *merger, const char *text, size_t size,
                    struct oa_complaint *complaint)
{
    return add_loaded(merger, load_text(text, size, complaint), complaint) == OA_OK;
}

json_t *merge_saved_files(const char *command, char **paths, int count)
{
    struct merger merger = merger_start();
    struct oa_complaint complaint, why_unfinished;
    const char *unfinished = NULL, *faulty = NULL;
    int left_out = 0;
    for (int i = 0; i < count && !faulty; i++) {
        oa_status status = add_loaded(&merger, load_saved_file(paths[i], &complaint), &complaint);
        if (status == OA_UNAVAILABLE && left_out++ == 0) {
            unfinished = paths[i];
            why_unfinished = complaint;
        } else if (status != OA_OK && status != OA_UNAVAILABLE) {
            faulty = paths[i];
        }
    }
    json_t *report = merger_finish(&merger);
    if (faulty)
        oa_warn("%s: cannot read '%s': %s", command, faulty, complaint.text);
    else if (unfinished && left_out == count)
        oa_warn("%s: cannot read '%s': %s", command, unfinished, why_unfinished.text);
    else if (unfinished)
        oa_warn("%s: leaving out %d of %d files, such as '%s': %s", command, left_out, count,
                unfinished, why_unfinished.text);
    if (!faulty && left_out < count)
        return report;
    json_decref(report);
    return NULL;
}

bool write_json(FILE *out, json_t *report)
{
    /* ASCII, so that printing the file cannot steer a terminal. */
    char *text = json_dumps(report, JSON_INDENT(1) | JSON_ENSURE_ASCII);
    bool fits = text && strlen(text) < MOST_FILE_BYTES;
    if (fits)
        (void)fprintf(out, "%s\n", text);
    else
        oa_warn("report: as JSON it would be larger than %d MiB", MOST_FILE_BYTES >> 20);
    free(text);
    return fits;
}
