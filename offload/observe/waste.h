/* Finding, by their content, the copies that a program could do without. */
#ifndef OA_OFFLOAD_OBSERVE_WASTE_H
#define OA_OFFLOAD_OBSERVE_WASTE_H

#include "offload/base/events.h"

void oa_waste_start(void);

void oa_waste_before(const struct oa_directive *directive, const struct oa_operation *operation);
void oa_waste_after(const struct oa_directive *directive, const struct oa_operation *operation);

/* Whether the operation must have ended before oa_waste_after. */
bool oa_waste_needs_result(const struct oa_operation *operation);

/* Something other than a region may have used the device's memory: now, or from now on. */
void oa_waste_note_use(const struct oa_device *device);
void oa_waste_note_escape(const struct oa_device *device);

/* Drops all records, with the names and lines in them. */
void oa_waste_forget(void);

#endif
