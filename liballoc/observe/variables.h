/* What the offload runtime tells of mapped variables. The two functions are private to the
 * libraries of one version. */
#ifndef OA_OBSERVE_VARIABLES_H
#define OA_OBSERVE_VARIABLES_H

#include <ompalloc.h>
#include <stdbool.h>

enum oa_variable_event { OA_VARIABLE_MAPPED, OA_VARIABLE_COPIED_TO, OA_VARIABLE_COPIED_FROM };

/* True if the run will have a report. */
OA_PUBLIC bool oa_private_wants_variables(void);

/* NAME is a map clause's, or NULL. */
OA_PUBLIC void oa_private_note_variable(int device, const char *name, enum oa_variable_event event,
                                        size_t bytes);

/* The same, within the library. */
void oa_variable_note(int device, const char *name, enum oa_variable_event event, size_t bytes);

#endif
