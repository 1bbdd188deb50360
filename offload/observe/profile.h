/* LIBOMPTARGET_PROFILE: a timeline in the JSON trace format that Perfetto and Chrome open. */
#ifndef OA_OFFLOAD_OBSERVE_PROFILE_H
#define OA_OFFLOAD_OBSERVE_PROFILE_H

#include "offload/base/events.h"

/* True if the variable names a file, and that is now open. */
bool oa_profile_start(void);

void oa_profile_directive(const struct oa_directive *directive, int64_t end);
void oa_profile_operation(const struct oa_directive *directive,
                          const struct oa_operation *operation);
void oa_profile_flush(void);

#endif
