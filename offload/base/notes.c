#include "offload/base/notes.h"

#include <stdio.h>

#include "offload/base/report.h"

/* In clang's order. Of a long path, the end says most. */
static struct oa_variable_text spell(struct oa_text variable, struct oa_source place)
{
    enum { LONGEST_NAME = 100, LONGEST_PATH = 200, LONGEST_LINE = 10 };
    struct oa_variable_text spelled;
    size_t cut = place.file.length - oa_min(place.file.length, LONGEST_PATH);
    (void)snprintf(spelled.text, sizeof spelled.text, ";%.*s;%.*s;%.*s",
                   (int)oa_min(variable.length, LONGEST_NAME), variable.start,
                   (int)(place.file.length - cut), place.file.start + cut,
                   (int)oa_min(place.line.length, LONGEST_LINE), place.line.start);
    return spelled;
}

void oa_note_traffic(int device, const char *name, enum oa_variable_event event, size_t bytes)
{
    struct oa_source source = oa_source_of_name(name);
    oa_private_note_variable(device, spell(source.variable, source).text, "", event, bytes);
}

void oa_note_remark(int device, const char *name, const struct oa_location *location,
                    const char *kind, size_t bytes)
{
    oa_private_note_variable(
        device, spell(oa_source_of_name(name).variable, oa_source_of_location(location)).text, kind,
        OA_VARIABLE_REMARKED, bytes);
}
