/* The device side of OMPT. libomp starts the tool and keeps its callbacks, and this dispatches
 * them. */
#ifndef OA_OFFLOAD_OBSERVE_OMPT_H
#define OA_OFFLOAD_OBSERVE_OMPT_H

#include "offload/base/events.h"

/* True if a tool has asked for any of a device's events. */
bool oa_ompt_connect(void);

/* A device is initialized before its first event, and again if it has any after this. */
void oa_ompt_finalize_devices(void);

void oa_ompt_image(const struct oa_device *device, const char *file, const void *bytes, size_t size,
                   uint64_t serial);
void oa_ompt_directive(struct oa_directive *directive, bool begins);
void oa_ompt_operation(struct oa_directive *directive, struct oa_operation *operation);
void oa_ompt_operation_end(struct oa_directive *directive, struct oa_operation *operation,
                           unsigned granted_teams);

#endif
