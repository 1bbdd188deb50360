/* What the files of the HSA back end share. gpu/vendor.h has the contracts. */
#ifndef OA_OFFLOAD_DEVICE_HSA_CONTEXT_H
#define OA_OFFLOAD_DEVICE_HSA_CONTEXT_H

#include <pthread.h>

#include "gpu/hsa_calls.h"
#include "offload/device/gpu/vendor.h"

/* clang-format off */
#define OA_HSA_OFFLOAD_CALLS(each)                                                                 \
    each(hsa_system_get_info) each(hsa_agent_iterate_isas) each(hsa_isa_get_info_alt)              \
    each(hsa_code_object_reader_create_from_memory) each(hsa_code_object_reader_destroy)           \
    each(hsa_executable_create_alt) each(hsa_executable_load_agent_code_object)                    \
    each(hsa_executable_freeze) each(hsa_executable_destroy)                                       \
    each(hsa_executable_get_symbol_by_name) each(hsa_executable_symbol_get_info)                   \
    each(hsa_queue_create) each(hsa_queue_destroy) each(hsa_amd_pointer_info)                      \
    each(hsa_amd_svm_attributes_get) each(hsa_amd_svm_attributes_set)                              \
    each(hsa_amd_register_system_event_handler)
/* clang-format on */

struct oa_hsa_offload_calls {
    OA_HSA_OFFLOAD_CALLS(OA_CALL_MEMBER)
};

/* The hardware has few queues for all processes together, so streams share them. */
enum { OA_HSA_QUEUES = 4 };

struct oa_hsa_queue {
    pthread_mutex_t lock; /* held to create it, and while packets are written */
    hsa_queue_t *handle;
    _Atomic hsa_status_t fault; /* what has stopped it for good */
};

struct oa_hsa_context {
    const struct oa_hsa_gpu *gpu;
    struct oa_hsa_offload_calls calls;
    uint64_t ticks_per_second; /* of timeouts */
    bool has_svm;              /* Linux's shared virtual memory, through which locks then work */
    atomic_uint stream_count;
    struct oa_hsa_queue queues[OA_HSA_QUEUES];
};

/* The status of a call of the runtime. TABLE is OA_OURS or OA_SHARED. */
#define OA_ON_AGENT(context, table, ...) OA_HSA_CALL((context)->gpu, table(context), __VA_ARGS__)
#define OA_OURS(context) (&(context)->calls)
#define OA_SHARED(context) ((context)->gpu->calls)

/* The address at which the GPU may use a range, or zero if it may not. */
oa_status oa_hsa_reach(void *record, uintptr_t begin, size_t size, uintptr_t *address,
                       struct oa_complaint *complaint);

oa_status oa_hsa_find_pinned(void *record, uintptr_t host, size_t size, uintptr_t *address,
                             struct oa_complaint *complaint);

/* A stream calls the first before its first kernel, and if that succeeds, the second when all its
 * work has ended. A memory fault in between is left for oa_hsa_check_memory to report. */
oa_status oa_hsa_expect_faults(const struct oa_hsa_context *context,
                               struct oa_complaint *complaint);
void oa_hsa_expect_no_faults(const struct oa_hsa_context *context);
oa_status oa_hsa_check_memory(const struct oa_hsa_context *context, struct oa_complaint *complaint);
bool oa_hsa_has_memory_fault(const struct oa_hsa_context *context);

struct oa_hsa_module {
    const struct oa_hsa_context *context;
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    int version;      /* of the code object */
    uint64_t bytes[]; /* they outlive the reader, which outlives the executable */
};

oa_status oa_hsa_load(void *context, const void *bytes, size_t size, void **result,
                      struct oa_complaint *complaint);
oa_status oa_hsa_unload(void *loaded, struct oa_complaint *complaint);
oa_status oa_hsa_find_variable(void *loaded, const char *name, struct oa_range *range,
                               struct oa_complaint *complaint);
oa_status oa_hsa_find_kernel(void *loaded, const char *name, struct oa_gpu_code *code,
                             struct oa_complaint *complaint);

oa_status oa_hsa_create_queue(const struct oa_hsa_context *context, struct oa_hsa_queue *queue,
                              struct oa_complaint *complaint);

/* DONE falls to zero once all earlier packets have ended. False if the queue has a fault. */
bool oa_hsa_fence(const struct oa_hsa_context *context, struct oa_hsa_queue *queue,
                  hsa_signal_t done);

/* Makes sure that the queue exists, and that the GPU would take the launch. */
oa_status oa_hsa_prepare_dispatch(const struct oa_hsa_context *context, struct oa_hsa_queue *queue,
                                  const struct oa_gpu_code *code, const struct oa_grid *grid,
                                  struct oa_gpu_arguments arguments,
                                  struct oa_complaint *complaint);

struct oa_hsa_dispatch {
    const struct oa_hsa_module *module;
    const struct oa_gpu_code *code;
    const struct oa_grid *grid;
    struct oa_gpu_arguments arguments;
    hsa_signal_t after; /* may be the null handle */
    hsa_signal_t done;
};

/* False if the queue has a fault. */
bool oa_hsa_dispatch(struct oa_hsa_queue *queue, const struct oa_hsa_dispatch *dispatch);

oa_status oa_hsa_open_view(const struct oa_device *device, struct oa_driver_view *view,
                           struct oa_complaint *complaint);
oa_status oa_hsa_wait_for_view(void *record, struct oa_complaint *complaint);
oa_status oa_hsa_close_view(void *record, struct oa_complaint *complaint);

oa_status oa_hsa_create_stream(void *record, void **result, struct oa_complaint *complaint);
oa_status oa_hsa_copy(void *record, uintptr_t to, uintptr_t from, size_t size,
                      enum oa_direction direction, struct oa_complaint *complaint);
oa_status oa_hsa_copy_from_peer(void *record, uintptr_t to, void *peer_context, uintptr_t from,
                                size_t size, struct oa_complaint *complaint);
oa_status oa_hsa_fill(void *record, uintptr_t to, uint32_t word, size_t count,
                      struct oa_complaint *complaint);
oa_status oa_hsa_launch(void *record, void *module, const struct oa_gpu_code *code,
                        const struct oa_grid *grid, struct oa_gpu_arguments arguments,
                        struct oa_complaint *complaint);
oa_status oa_hsa_set_mark(void *record, int mark, struct oa_complaint *complaint);
oa_status oa_hsa_wait_for_mark(void *record, int mark, struct oa_complaint *complaint);
oa_status oa_hsa_poll(void *record, bool *is_done, struct oa_complaint *complaint);
oa_status oa_hsa_wait_for_stream(void *record, struct oa_complaint *complaint);

#endif
