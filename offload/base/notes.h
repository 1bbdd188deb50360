/* Telling the run's report of mapped variables, whichever compiler has named them. */
#ifndef OA_OFFLOAD_BASE_NOTES_H
#define OA_OFFLOAD_BASE_NOTES_H

#include "observe/variables.h"
#include "offload/base/compiler.h"

void oa_note_traffic(int device, const char *name, enum oa_variable_event event, size_t bytes);

/* KIND is a word of the report's format: see docs/offload-checks.md. */
void oa_note_remark(int device, const char *name, const struct oa_location *location,
                    const char *kind, size_t bytes);

#endif
