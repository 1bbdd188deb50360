/* OMPT's tracing: records of a device's work, in buffers that the tool supplies. */
#ifndef OA_OFFLOAD_OBSERVE_TRACE_H
#define OA_OFFLOAD_OBSERVE_TRACE_H

#include "offload/base/events.h"
#include "offload/observe/ompt_layouts.h"

/* The tool's ompt_device_t. */
void *oa_trace_open(const struct oa_device *device);

/* The entry points that a tool may look up for a device. */
oa_ompt_lookup oa_trace_lookup;

/* Does nothing unless the tool is tracing such events. RECORD has the older form's number. */
void oa_trace_add(int device, struct oa_ompt_record *record);

/* Hands over what is left. */
void oa_trace_stop(int device);

#endif
