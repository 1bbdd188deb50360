/* A hardware queue for the program's own packets. */
#include "offload/base/records.h"
#include "offload/device/gpu/gpu.h"
#include "offload/device/hsa/context.h"

struct view {
    const struct oa_hsa_context *context;
    struct oa_hsa_queue queue;
    hsa_agent_t agent; /* a copy, since the program gets its address */
};

oa_status oa_hsa_open_view(const struct oa_device *device, struct oa_driver_view *view,
                           struct oa_complaint *complaint)
{
    enum { HSA = 7, AMD = 1 };
    OA_TRY(oa_gpu_device_start(device->gpu, complaint));
    const struct oa_hsa_context *context = device->gpu->context;
    struct view *record = oa_records_require(NULL, sizeof *record);
    *record = (struct view){context, {.lock = PTHREAD_MUTEX_INITIALIZER}, context->gpu->agent};
    oa_status status = oa_hsa_create_queue(context, &record->queue, complaint);
    *view = (struct oa_driver_view){HSA,
                                    AMD,
                                    "hsa",
                                    "amd",
                                    .device = {"hsa_agent_t *", &record->agent, false},
                                    .stream = {"hsa_queue_t *", record->queue.handle, false},
                                    .record = record};
    if (status != OA_OK)
        oa_free(record);
    return status;
}

oa_status oa_hsa_wait_for_view(void *record, struct oa_complaint *complaint)
{
    struct view *view = record;
    const struct oa_hsa_context *context = view->context;
    const struct oa_hsa_calls *calls = context->gpu->calls;
    hsa_signal_t done;
    OA_TRY(OA_ON_AGENT(context, OA_SHARED, complaint, hsa_signal_create, 1, 0, NULL, &done));
    for (bool is_queued = oa_hsa_fence(context, &view->queue, done);;) {
        if (is_queued && calls->hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1,
                                                          context->ticks_per_second / 20,
                                                          HSA_WAIT_STATE_BLOCKED) < 1)
            return OA_ON_AGENT(context, OA_SHARED, complaint, hsa_signal_destroy, done);
        OA_TRY(oa_hsa_check_memory(context, complaint));
        /* Relaxed: only the code is read. The signal is left to the packet that will never run. */
        OA_TRY(oa_hsa_check(calls, "a packet on the interop object's queue",
                            atomic_load_explicit(&view->queue.fault, memory_order_relaxed),
                            complaint));
    }
}

oa_status oa_hsa_close_view(void *record, struct oa_complaint *complaint)
{
    struct view *view = record;
    oa_status status =
        OA_ON_AGENT(view->context, OA_OURS, complaint, hsa_queue_destroy, view->queue.handle);
    /* A queue that is still there may yet report a fault. */
    if (status == OA_OK)
        oa_free(view);
    return status;
}
