/* What the offload runtime tells of mapped variables. The oa_private_ functions are private to the
 * libraries of one version. */
#ifndef OA_OBSERVE_VARIABLES_H
#define OA_OBSERVE_VARIABLES_H

#include <ompalloc.h>
#include <stdbool.h>

enum oa_variable_event { OA_VARIABLE_MAPPED, OA_VARIABLE_COPIED_TO, OA_VARIABLE_COPIED_FROM };

/* A row that has a remark counts only that, in its first place. */
#define OA_VARIABLE_REMARKED OA_VARIABLE_MAPPED

/* ";NAME;FILE;LINE" */
struct oa_variable_text {
    char text[320];
};

/* True if the run will have a report. */
OA_PUBLIC bool oa_private_wants_variables(void);

/* True if the run is checked. *ABORTS says whether the first mistake is to end it. */
OA_PUBLIC bool oa_private_checks_maps(bool *aborts);

/* With an empty REMARK, this counts the traffic of the variable that TEXT declares. Otherwise TEXT
 * has the place of a directive, and REMARK is what was wasted or wrong there. */
OA_PUBLIC void oa_private_note_variable(int device, const char *text, const char *remark,
                                        enum oa_variable_event event, size_t bytes);

/* The same, within the library. */
void oa_variable_note(int device, const char *text, const char *remark,
                      enum oa_variable_event event, size_t bytes);

#endif
