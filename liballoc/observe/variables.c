#include "observe/variables.h"

#include <stdio.h>
#include <string.h>

#include "observe/publish.h"
#include "observe/snapshot.h"

enum { SLOTS = 2 * OA_SNAPSHOT_VARIABLES, KEPT = sizeof((struct oa_variable){0}.text) - 1 };

/* Guarded by the snapshot's lock. */
static uint16_t slots[SLOTS];

/* By its text, since the library that holds the name may be unloaded. A remark that finds
 * the table full gets NULL. */
static struct oa_variable *variable_for(int device, const char *name, const char *remark)
{
    uint32_t hash = (uint32_t)device;
    for (size_t i = 0; i < KEPT && name[i] != '\0'; i++)
        hash = hash * 31 + (unsigned char)name[i];
    size_t slot = hash % SLOTS;
    for (; slots[slot] != 0; slot = (slot + 1) % SLOTS) {
        struct oa_variable *variable = &oa_snapshot->variables[slots[slot]];
        if (variable->device == device && strncmp(variable->text, name, KEPT) == 0 &&
            strcmp(variable->remark, remark) == 0)
            return variable;
    }
    if (oa_snapshot->variable_count == OA_SNAPSHOT_VARIABLES)
        return remark[0] == '\0' ? &oa_snapshot->variables[0] : NULL;
    slots[slot] = (uint16_t)oa_snapshot->variable_count++;
    struct oa_variable *variable = &oa_snapshot->variables[slots[slot]];
    variable->device = device;
    (void)snprintf(variable->text, sizeof variable->text, "%s", name);
    (void)snprintf(variable->remark, sizeof variable->remark, "%s", remark);
    return variable;
}

void oa_variable_note(int device, const char *text, const char *remark,
                      enum oa_variable_event event, size_t bytes)
{
    oa_publish_begin();
    oa_lock(&oa_snapshot_lock);
    struct oa_variable *variable = variable_for(device, text, remark);
    if (variable) {
        variable->counts[event]++;
        variable->bytes[event] = oa_add_saturating(variable->bytes[event], bytes);
        if ((int64_t)bytes > variable->largest)
            variable->largest = (int64_t)bytes;
    }
    oa_unlock(&oa_snapshot_lock);
}
