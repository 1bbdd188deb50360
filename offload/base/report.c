#include "offload/base/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

enum { FIELDS = 4 };

/* The first field, before the leading semicolon, is empty. */
static void split(const char *string, struct oa_text fields[static FIELDS])
{
    struct oa_text rest = oa_text_from(string);
    for (int i = 0; i < FIELDS; i++)
        oa_text_split(&rest, ';', &fields[i]);
}

static bool is_known(struct oa_text field)
{
    return field.length > 0 && !oa_text_is(field, "unknown");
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
    struct oa_text fields[FIELDS];
    split(location ? location->text : NULL, fields);
    return is_known(fields[1]) ? show_line(fields[1], fields[3])
                               : (struct oa_words){"unknown line (compile with -g)"};
}

struct oa_words oa_show_data(const char *name, struct oa_range range)
{
    struct oa_text fields[FIELDS];
    split(name, fields);
    struct oa_text title = fields[0].length > 0 ? fields[0] : fields[1];
    if (!is_known(title))
        title = oa_text_from("data");
    bool declared = is_known(fields[2]);
    struct oa_words words,
        line = declared ? show_line(fields[2], fields[3]) : (struct oa_words){""};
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
