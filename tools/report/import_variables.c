/* The snapshot's mapped variables, and the remarks on directives. */
#include <stdlib.h>
#include <string.h>

#include "import.h"
#include "observe/variables.h"
#include "values.h"

static json_t *row_for(const struct oa_variable *variable)
{
    /* An expression holds no semicolon. */
    char text[sizeof variable->text], *rest = text, *parts[4];
    memcpy(text, variable->text, sizeof text);
    for (size_t i = 0; i < OA_COUNT(parts); i++)
        parts[i] = rest ? strsep(&rest, ";") : "";
    json_t *row = json_pack("{so so}", "name", text_from(parts[1]), "file", text_from(parts[2]));
    set_count(row, "line", larger(strtol(parts[3], NULL, 10), 0));
    set_count(row, "device", larger(variable->device, 0));
    return row;
}

static json_t *traffic_of(const struct oa_variable *variable)
{
    json_t *row = row_for(variable);
    set_count(row, "largest_bytes", variable->largest);
    set_count(row, "mappings", variable->counts[OA_VARIABLE_MAPPED]);
    set_count(row, "copies_to", variable->counts[OA_VARIABLE_COPIED_TO]);
    set_count(row, "bytes_to", variable->bytes[OA_VARIABLE_COPIED_TO]);
    set_count(row, "copies_from", variable->counts[OA_VARIABLE_COPIED_FROM]);
    set_count(row, "bytes_from", variable->bytes[OA_VARIABLE_COPIED_FROM]);
    json_object_set_new(row, "compared", json_true());
    return row;
}

static json_t *remark_of(const struct oa_variable *variable)
{
    json_t *row = row_for(variable);
    json_object_set_new(row, "kind", text_from(variable->remark));
    set_count(row, "count", variable->counts[OA_VARIABLE_REMARKED]);
    set_count(row, "bytes", variable->bytes[OA_VARIABLE_REMARKED]);
    return row;
}

void import_variables(json_t *report, const struct oa_snapshot *snapshot)
{
    json_object_set_new(report, "remarks", json_array());
    for (uint32_t i = 0; i < snapshot->variable_count; i++) {
        const struct oa_variable *variable = &snapshot->variables[i];
        if (variable->remark[0] == '\0' && variable->largest > 0)
            json_array_append_new(list_of(report, "variables"), traffic_of(variable));
        else if (variable->remark[0] != '\0' && variable->counts[OA_VARIABLE_REMARKED] > 0)
            json_array_append_new(list_of(report, "remarks"), remark_of(variable));
    }
}
