/* The few functions of HIP that its streams need. hip_runtime_api.h comes only with the whole of
 * HIP, so they are declared here, with int for its enumerations and void * for its handles. */
#ifndef OA_GPU_HIP_CALLS_H
#define OA_GPU_HIP_CALLS_H

enum {
    HIP_SUCCESS = 0,
    HIP_DEINITIALIZED = 4,
    HIP_NOT_READY = 600,
    HIP_EVENT_DISABLE_TIMING = 2,
    HIP_NOT_CAPTURING = 0
};

const char *hipGetErrorString(int error);
int hipGetLastError(void);
int hipGetDevice(int *device);
int hipStreamIsCapturing(void *stream, int *status);
int hipStreamSynchronize(void *stream);
int hipStreamWaitEvent(void *stream, void *event, unsigned flags);
int hipEventCreateWithFlags(void **event, unsigned flags);
int hipEventDestroy(void *event);
int hipEventRecord(void *event, void *stream);
int hipEventQuery(void *event);
int hipEventSynchronize(void *event);

/* clang-format off */
#define OA_HIP_CALLS(each)                                                                         \
    each(hipGetErrorString) each(hipGetLastError) each(hipGetDevice)                               \
    each(hipStreamIsCapturing) each(hipStreamSynchronize) each(hipStreamWaitEvent)                 \
    each(hipEventCreateWithFlags) each(hipEventDestroy) each(hipEventRecord) each(hipEventQuery)   \
    each(hipEventSynchronize)
/* clang-format on */

#endif
