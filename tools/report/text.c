#include "text.h"

#include "values.h"
#include "words.h"

enum { LINE_WIDTH = 96, WIDEST_COLUMN = 48, FINDING_INDENT = 5 };

/* Writes up to END, or without OUT only measures. Returns the characters. */
static int put_until(FILE *out, const char *text, const char *end)
{
    int width = 0;
    for (size_t length; text < end; text += length, width++) {
        bool is_safe;
        length = next_character(text, &is_safe);
        if (out)
            (void)fwrite(is_safe ? text : "?", 1, is_safe ? length : 1, out);
    }
    return width;
}

static int put(FILE *out, const char *text)
{
    return put_until(out, text, text + strlen(text));
}

static void pad(FILE *out, int count)
{
    (void)fprintf(out, "%*s", count > 0 ? count : 0, "");
}

/* The line so far is COLUMN wide. A figure stays with its unit. */
static void put_wrapped(FILE *out, const char *text, int column, int indent)
{
    for (bool is_first = true; *text != '\0'; is_first = false) {
        const char *end = strchrnul(text, ' ');
        if (*end != '\0' && end > text && strspn(text, "0123456789.,") == (size_t)(end - text))
            end = strchrnul(end + 1, ' ');
        if (!is_first && column + 1 + put_until(NULL, text, end) > LINE_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        else if (!is_first)
            column += put(out, " ");
        column += put_until(out, text, end);
        text = end + (*end != '\0');
    }
    (void)fputc('\n', out);
}

void write_finding(FILE *out, const char *lead, json_t *finding)
{
    put(out, lead);
    put(out, text_of(finding, "title"));
    (void)fprintf(out, "\n%*s", FINDING_INDENT, "");
    put_wrapped(out, text_of(finding, "detail"), FINDING_INDENT, FINDING_INDENT);
    int column = fprintf(out, "%*s-> ", FINDING_INDENT, "");
    put_wrapped(out, text_of(finding, "advice"), column, column);
}

static const char *cell_of(const struct table *table, json_t *row, size_t column)
{
    return row ? text_in(json_array_get(row, column)) : table->headings[column];
}

/* Without a ROW, the headings. */
static void write_row(FILE *out, const struct table *table, const int *widths, json_t *row)
{
    size_t column = 0;
    for (; table->headings[column]; column++) {
        const char *cell = cell_of(table, row, column);
        int room = widths[column] - put(NULL, cell);
        bool is_figure = table->figures >> column & 1;
        pad(out, 2);
        pad(out, is_figure ? room : 0);
        put(out, cell);
        pad(out, is_figure || !table->headings[column + 1] ? 0 : room);
    }
    (void)fputc('\n', out);
    for (; column < json_array_size(row); column++) {
        pad(out, 6);
        put_wrapped(out, cell_of(table, row, column), 6, 8);
    }
}

void write_table(FILE *out, const struct table *table)
{
    int widths[MOST_COLUMNS] = {0};
    for (size_t column = 0; table->headings[column]; column++) {
        int64_t width = put(NULL, table->headings[column]);
        EACH (row, table->rows)
            width = larger(width, put(NULL, cell_of(table, row, column)));
        widths[column] = (int)smaller(width, WIDEST_COLUMN);
    }
    (void)fprintf(out, "\n%s\n", table->title);
    write_row(out, table, widths, NULL);
    EACH (row, table->rows)
        write_row(out, table, widths, row);
    if (table->omitted > 0)
        (void)fprintf(out, "  and %s more\n", count_in_words(table->omitted).text);
}

void write_heading(FILE *out, const char *lead, json_t *report)
{
    json_t *processes = list_of(report, "processes");
    json_t *heading = programs_in_words(report), *who = processes_in_words(report);
    append(heading, ", ", "%s, %s, %s %s", text_in(who), time_in_words(duration_of(report)).text,
           json_array_size(processes) > 1 ? "peaks adding up to" : "peak",
           size_in_words(total_of(processes, "peak_bytes")).text);
    put(out, lead);
    put(out, text_in(heading));
    json_decref(heading);
    json_decref(who);
    (void)fputc('\n', out);
}

void write_text(FILE *out, json_t *report, size_t most_rows)
{
    json_t *findings = list_of(report, "findings");
    write_heading(out, "ompalloc report: ", report);
    (void)fputs("\nFindings\n", out);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        char lead[32];
        (void)snprintf(lead, sizeof lead, "%3zu. ", i + 1);
        write_finding(out, lead, json_array_get(findings, i));
    }
    if (json_array_size(findings) == 0)
        (void)fprintf(out, "  %s\n", why_no_findings(report));

    struct table tables[TABLE_COUNT];
    for (size_t i = 0, count = make_tables(report, most_rows, false, tables); i < count; i++) {
        write_table(out, &tables[i]);
        json_decref(tables[i].rows);
    }
}
