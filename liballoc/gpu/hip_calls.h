/* The few functions of HIP that its streams need. hip_runtime_api.h comes only with the whole of
 * HIP, so they are declared here, with unsigned for its enumerations. C takes these for the same
 * types as HIP's, so tests/gpu/hip_stand_in.c has the compiler compare the two headers. */
#ifndef OA_GPU_HIP_CALLS_H
#define OA_GPU_HIP_CALLS_H

enum {
    OA_HIP_SUCCESS = 0,
    OA_HIP_DEINITIALIZED = 4,
    OA_HIP_NOT_READY = 600,
    OA_HIP_EVENT_DISABLE_TIMING = 2,
    OA_HIP_NOT_CAPTURING = 0
};

struct ihipStream_t;
struct ihipEvent_t;

// NOLINTBEGIN(readability-redundant-declaration): that is how they are compared
const char *hipGetErrorString(unsigned error);
unsigned hipGetLastError(void);
unsigned hipPeekAtLastError(void);
unsigned hipGetDevice(int *device);
unsigned hipStreamIsCapturing(struct ihipStream_t *stream, unsigned *status);
unsigned hipStreamSynchronize(struct ihipStream_t *stream);
unsigned hipStreamWaitEvent(struct ihipStream_t *stream, struct ihipEvent_t *event, unsigned flags);
unsigned hipEventCreateWithFlags(struct ihipEvent_t **event, unsigned flags);
unsigned hipEventDestroy(struct ihipEvent_t *event);
unsigned hipEventRecord(struct ihipEvent_t *event, struct ihipStream_t *stream);
unsigned hipEventQuery(struct ihipEvent_t *event);
unsigned hipEventSynchronize(struct ihipEvent_t *event);
// NOLINTEND(readability-redundant-declaration)

/* clang-format off */
#define OA_HIP_CALLS(each)                                                                         \
    each(hipGetErrorString) each(hipGetLastError) each(hipPeekAtLastError) each(hipGetDevice)      \
    each(hipStreamIsCapturing) each(hipStreamSynchronize) each(hipStreamWaitEvent)                 \
    each(hipEventCreateWithFlags) each(hipEventDestroy) each(hipEventRecord) each(hipEventQuery)   \
    each(hipEventSynchronize)
/* clang-format on */

#endif
