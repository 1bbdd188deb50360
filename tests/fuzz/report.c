/* Saved reports: any bytes are refused with a reason, or can be merged, shown and saved again. */
#include "fuzz.h"
#include "tools/report/findings.h"
#include "tools/report/html.h"
#include "tools/report/saved.h"
#include "tools/report/text.h"
#include "tools/report/values.h"

static void write_saved(FILE *out, json_t *report, size_t most_rows)
{
    (void)most_rows;
    REQUIRE(write_json(out, report));
}

/* The caller frees it. */
static char *written(json_t *report, void (*write)(FILE *out, json_t *report, size_t most_rows))
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out);
    write(out, report, 20);
    REQUIRE(fclose(out) == 0 && strlen(text) == size);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        REQUIRE((*byte >= ' ' || *byte == '\n') && (*byte != 0xc2 || byte[1] >= 0xa0));
    return text;
}

/* NULL if it is refused. */
static json_t *read_report(const char *text, size_t size)
{
    struct merger merger = merger_start();
    struct oa_complaint complaint;
    bool added = add_saved_text(&merger, text, size, &complaint);
    json_t *report = merger_finish(&merger);
    if (added) {
        add_findings(report);
        return report;
    }
    require_reason(complaint.text);
    json_decref(report);
    return NULL;
}

static void show(json_t *report)
{
    free(written(report, write_text));
    char *page = written(report, write_html);
    REQUIRE(!strstr(page, "<script") && !strstr(page, "<img"));
    free(page);
}

/* As if another rank had done the same. */
static void merge_with_twin(json_t *report)
{
    json_t *twin = json_deep_copy(report);
    EACH(process, list_of(twin, "processes"))
    json_object_set_new(process, "run", json_string("twin"));
    struct merger merger = merger_start();
    struct oa_complaint complaint;
    REQUIRE(merger_add(&merger, report, &complaint));
    bool added = merger_add(&merger, twin, &complaint);
    json_t *both = merger_finish(&merger);
    if (added) {
        int64_t peak = total_of(list_of(report, "allocators"), "peak_bytes");
        REQUIRE(total_of(list_of(both, "allocators"), "peak_bytes") == sum(peak, peak));
        add_findings(both);
        show(both);
    }
    json_decref(both);
    json_decref(twin);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    json_t *report = read_report((const char *)bytes, size);
    if (!report)
        return 0;
    show(report);
    char *saved = written(report, write_saved);
    json_t *again = read_report(saved, strlen(saved));
    REQUIRE(json_equal(report, again));
    merge_with_twin(report);
    free(saved);
    json_decref(again);
    json_decref(report);
    return 0;
}
