#include "html.h"

#include "tables.h"
#include "values.h"
#include "words.h"

static void escape(FILE *out, const char *text)
{
    for (size_t length; *text != '\0'; text += length) {
        bool is_safe;
        length = next_character(text, &is_safe);
        if (!is_safe)
            (void)fputc('?', out);
        else if (strchr("<>&\"'", *text))
            (void)fprintf(out, "&#%d;", *text);
        else
            (void)fwrite(text, 1, length, out);
    }
}

void markup(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (; *format != '\0'; format++) {
        if (*format != '%' || *++format == '%')
            (void)fputc(*format, out);
        else if (*format == 's')
            escape(out, va_arg(arguments, const char *));
        else if (*format == 'd')
            (void)fprintf(out, "%d", va_arg(arguments, int));
        else
            (void)fprintf(out, "%.2f", va_arg(arguments, double));
    }
    va_end(arguments);
}

static void write_tile(FILE *out, const char *label, const char *value, bool is_alarming)
{
    markup(out, "<div class=\"tile%s\"><b>%s</b><span>%s</span></div>\n",
           is_alarming ? " alarm" : "", value, label);
}

static void write_header(FILE *out, json_t *report, const char *programs)
{
    json_t *processes = list_of(report, "processes"), *allocators = list_of(report, "allocators");
    json_t *who = processes_in_words(report);
    bool is_merged = json_array_size(processes) > 1;
    if (!is_merged)
        append(who, " ", "on %s", text_of(json_array_get(processes, 0), "host"));
    markup(
        out,
        "<header><p class=\"brand\">ompalloc report</p><h1>%s</h1><p>%s &middot; %s</p></header>\n",
        programs, text_in(who), time_in_words(duration_of(report)).text);
    json_decref(who);
    int64_t missed = total_of(processes, "fallback_bytes"),
            leaked = total_of(allocators, "leaked_bytes");
    markup(out, "<div class=\"tiles\">\n");
    write_tile(out, is_merged ? "sum of the peaks" : "at the peak",
               size_in_words(total_of(processes, "peak_bytes")).text, false);
    write_tile(out, "blocks allocated", count_in_words(total_of(allocators, "allocations")).text,
               false);
    write_tile(out, "fell back in all", size_in_words(missed).text, missed > 0);
    write_tile(out, "never freed", size_in_words(leaked).text, leaked > 0);
    markup(out, "</div>\n");
}

static void write_findings(FILE *out, json_t *report)
{
    markup(out, "<section id=\"findings\"><h2>Findings</h2>\n");
    EACH (finding, list_of(report, "findings"))
        markup(out,
               "<article class=\"card finding %s\"><h3><span class=\"severity\">%s</span> %s</h3>"
               "<p>%s</p><p class=\"advice\">%s</p></article>\n",
               text_of(finding, "severity"), text_of(finding, "severity"),
               text_of(finding, "title"), text_of(finding, "detail"), text_of(finding, "advice"));
    if (json_array_size(list_of(report, "findings")) == 0)
        markup(out, "<p class=\"card\">%s</p>\n", why_no_findings(report));
    markup(out, "</section>\n");
}

static const char *class_of(const struct table *table, size_t column)
{
    return table->figures >> column & 1 ? "figure" : "words";
}

static void write_section(FILE *out, const struct table *table)
{
    size_t columns = 0;
    markup(out, "<section><h2>%s</h2><div class=\"card scroll\"><table>\n<thead><tr>",
           table->title);
    for (; table->headings[columns]; columns++)
        markup(out, "<th class=\"%s\">%s</th>", class_of(table, columns), table->headings[columns]);
    markup(out, "</tr></thead>\n");
    EACH (row, table->rows) {
        markup(out, "<tbody><tr>");
        if (json_is_string(row))
            markup(out, "<th class=\"group\" colspan=\"%d\">%s</th>", (int)columns, text_in(row));
        for (size_t i = 0; i < json_array_size(row); i++) {
            const char *text = text_in(json_array_get(row, i));
            if (i < columns)
                markup(out, "<td class=\"%s\">%s</td>", class_of(table, i), text);
            else
                markup(out, "</tr><tr><td class=\"remark\" colspan=\"%d\">%s</td>", (int)columns,
                       text);
        }
        markup(out, "</tr></tbody>\n");
    }
    markup(out, "</table>");
    if (table->omitted > 0)
        markup(out, "<p class=\"remark\">and %s more</p>", count_in_words(table->omitted).text);
    markup(out, "</div></section>\n");
}

void write_html(FILE *out, json_t *report, size_t most_rows)
{
    json_t *programs = programs_in_words(report);
    markup(out,
           "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" "
           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
           "<title>%s - ompalloc report</title>\n",
           text_in(programs));
    (void)fprintf(out, "<style>\n%s</style></head><body><main>\n", page_style);
    write_header(out, report, text_in(programs));
    json_decref(programs);
    write_findings(out, report);
    write_heat(out, report);
    if (json_array_size(list_of(report, "allocators")) > 0) {
        write_histories(out, report);
        write_node_map(out, report);
    }
    struct table tables[TABLE_COUNT];
    for (size_t i = 0, count = make_tables(report, most_rows, true, tables); i < count; i++) {
        write_section(out, &tables[i]);
        json_decref(tables[i].rows);
    }
    markup(out, "</main></body></html>\n");
}
