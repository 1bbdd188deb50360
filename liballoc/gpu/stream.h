/* The program's own streams, as far as a stream-ordered free needs them: CUDA's, and on AMD's GPUs
 * HIP's. Nothing here keeps a stream's handle past the call, since the program may destroy it. */
#ifndef OA_GPU_STREAM_H
#define OA_GPU_STREAM_H

#include "gpu/types.h"

struct oa_stream {
    const struct oa_gpu *gpu; /* open. Its default streams serve a thread that has no context */
    void *handle;
    uint64_t id;
};

/* An event, which marks a point in the streams of one device. */
struct oa_event {
    const struct oa_gpu *gpu;
    int device; /* below OA_MAX_GPUS, or OA_NO_EVENTS */
    void *handle;
};

enum { OA_NO_EVENTS = -1 };

struct oa_stream_operations {
    /* Sets the id, or refuses a stream that is being captured. It comes before the rest. */
    oa_status (*identify)(struct oa_stream *stream, struct oa_complaint *complaint);

    /* Sets all of EVENT but its event. */
    oa_status (*locate)(const struct oa_stream *stream, struct oa_event *event,
                        struct oa_complaint *complaint);
    oa_status (*drain)(const struct oa_stream *stream, struct oa_complaint *complaint);

    oa_status (*create)(struct oa_event *event, struct oa_complaint *complaint);
    oa_status (*destroy)(const struct oa_event *event, struct oa_complaint *complaint);
    oa_status (*record)(const struct oa_event *event, const struct oa_stream *stream,
                        struct oa_complaint *complaint);
    oa_status (*poll)(const struct oa_event *event, bool *is_passed,
                      struct oa_complaint *complaint);
    oa_status (*wait)(const struct oa_event *event, struct oa_complaint *complaint);

    /* Orders the stream's later work after an event, which may not be recorded again. NULL where an
     * id never stands for two streams, so that there is no need. */
    oa_status (*follow)(const struct oa_stream *stream, const struct oa_event *event,
                        struct oa_complaint *complaint);
};

extern const struct oa_stream_operations oa_cuda_streams, oa_hip_streams;

#endif
