#include "offload/base/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIELDS = 4 };

/* The first field, before the leading semicolon, is empty. */
static void split(const char *string, struct oa_text fields[static FIELDS])
{
    struct oa_text rest = oa_text_from(string);
    for (int i = 0; i < FIELDS; i++) {
        oa_text_split(&rest, ';', &fields[i]);
        if (oa_text_is(fields[i], "unknown"))
            fields[i].length = 0;
    }
}

/* clang writes ";variable;file;line", and flang ";file;variable;line". */
static bool are_flangs(const struct oa_text fields[static FIELDS])
{
    const char *dot = fields[1].length > 0 ? memrchr(fields[1].start, '.', fields[1].length) : NULL;
    return dot && (dot[1] == 'f' || dot[1] == 'F') &&
           (fields[2].length == 0 || !memchr(fields[2].start, '.', fields[2].length));
}

/* For a variable of an included file, flang writes only places, the declaration's first:
 * loc(fused<...>["FILE":LINE:COLUMN, ...]). The file is empty for any other name. */
static struct oa_source source_in_include(const char *name)
{
    const char *open = name && strncmp(name, "loc(", 4) == 0 ? strchr(name, '"') : NULL;
    const char *close = open ? strstr(open + 1, "\":") : NULL;
    if (!close)
        return (struct oa_source){0};
    return (struct oa_source){{name, 0},
                              {open + 1, (size_t)(close - open - 1)},
                              {close + 2, strspn(close + 2, "0123456789")}};
}

bool oa_name_is_flangs(const char *name)
{
    struct oa_text fields[FIELDS];
    split(name, fields);
    return are_flangs(fields) || source_in_include(name).file.length > 0;
}

struct oa_source oa_source_of_name(const char *name)
{
    struct oa_text fields[FIELDS];
    split(name, fields);
    if (source_in_include(name).file.length > 0)
        return source_in_include(name);
    if (fields[0].length > 0)
        return (struct oa_source){fields[0], fields[2], fields[3]};
    if (are_flangs(fields))
        return (struct oa_source){fields[2], fields[1], fields[3]};
    return (struct oa_source){fields[1], fields[2], fields[3]};
}

struct oa_source oa_source_of_location(const struct oa_location *location)
{
    struct oa_text fields[FIELDS];
    split(location ? location->text : NULL, fields);
    return (struct oa_source){fields[0], fields[1], fields[3]};
}

/* Of a long path, the end says most. */
static struct oa_words show_line(struct oa_text file, struct oa_text line)
{
    enum { LONGEST = 64 };
    struct oa_words words;
    size_t cut = file.length - oa_min(file.length, LONGEST);
    (void)snprintf(words.text, sizeof words.text, "%s%.*s:%.*s", cut > 0 ? "..." : "",
                   (int)(file.length - cut), file.start + cut, OA_TEXT_SHOWN(line));
    return words;
}

struct oa_words oa_show_location(const struct oa_location *location)
{
    struct oa_source source = oa_source_of_location(location);
    return source.file.length > 0 ? show_line(source.file, source.line)
                                  : (struct oa_words){"unknown line (compile with -g)"};
}

struct oa_words oa_show_data(const char *name, struct oa_range range)
{
    struct oa_source source = oa_source_of_name(name);
    struct oa_text title = source.variable.length > 0 ? source.variable : oa_text_from("data");
    bool declared = source.file.length > 0;
    struct oa_words words,
        line = declared ? show_line(source.file, source.line) : (struct oa_words){""};
    (void)snprintf(words.text, sizeof words.text, "%.*s (%s%.76s%s%zu bytes at 0x%" PRIxPTR ")",
                   OA_TEXT_SHOWN(title), declared ? "declared at " : "", line.text,
                   declared ? "; " : "", oa_range_size(range), range.begin);
    return words;
}

void oa_terminate(void)
{
    /* Not exit: its handlers could wait for mappings that this thread has locked. */
    (void)fflush(stdout);
    abort();
}
