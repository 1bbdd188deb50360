/* Memory faults. The runtime does not tell a queue's callback of one. It tells the process's event
 * handlers, and aborts at once unless one takes charge, which would lose the region's place in the
 * source and what its kernel has printed. All of the GPU's queues stop for good, those of copies
 * too, and the event does not say whose kernel it was. So ompalloc takes charge only while a stream
 * has a kernel on that GPU, since that stream will be waited for and can report it. */
#include <inttypes.h>

#include "offload/device/hsa/context.h"

/* Sequentially consistent throughout: the handler sets `has_fault` and then reads `streams`, and a
 * stream lowers `streams` and then reads `has_fault`. So one of the two reports a fault. */
static struct watch {
    _Atomic uint64_t agent, address;
    atomic_uint streams, reasons;
    atomic_bool has_fault;
} watches[OA_MAX_GPUS];

static struct watch *watch_of(const struct oa_hsa_context *context)
{
    return &watches[context->gpu->base.ordinal];
}

static hsa_status_t note_event(const hsa_amd_event_t *event, void *unused)
{
    (void)unused;
    if (event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT)
        return HSA_STATUS_ERROR;
    for (struct watch *watch = watches; watch < watches + OA_COUNT(watches); watch++) {
        if (watch->agent != event->memory_fault.agent.handle)
            continue;
        watch->address = event->memory_fault.virtual_address;
        watch->reasons = event->memory_fault.fault_reason_mask;
        watch->has_fault = true;
        return watch->streams > 0 ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
    }
    return HSA_STATUS_ERROR;
}

/* A handler cannot be removed, and this library is never unloaded. */
static oa_status register_handler(const struct oa_hsa_context *context,
                                  struct oa_complaint *complaint)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_registered;
    pthread_mutex_lock(&lock);
    oa_status status = is_registered
                           ? OA_OK
                           : OA_ON_AGENT(context, OA_OURS, complaint,
                                         hsa_amd_register_system_event_handler, note_event, NULL);
    is_registered = status == OA_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

oa_status oa_hsa_expect_faults(const struct oa_hsa_context *context, struct oa_complaint *complaint)
{
    struct watch *watch = watch_of(context);
    if (watch->agent == 0) {
        OA_TRY(register_handler(context, complaint));
        watch->agent = context->gpu->agent.handle;
    }
    watch->streams++;
    return OA_OK;
}

void oa_hsa_expect_no_faults(const struct oa_hsa_context *context)
{
    watch_of(context)->streams--;
}

bool oa_hsa_has_memory_fault(const struct oa_hsa_context *context)
{
    return watch_of(context)->has_fault;
}

oa_status oa_hsa_check_memory(const struct oa_hsa_context *context, struct oa_complaint *complaint)
{
    const struct watch *watch = watch_of(context);
    if (!watch->has_fault)
        return OA_OK;
    unsigned reasons = watch->reasons;
    return oa_complain(complaint, OA_DRIVER_ERROR,
                       "a kernel on the GPU has made an illegal memory access near %#" PRIx64
                       ": %s (%#x)",
                       (uint64_t)watch->address,
                       reasons & HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT ? "nothing is mapped there"
                       : reasons & HSA_AMD_MEMORY_FAULT_READ_ONLY      ? "it is read-only"
                                                                       : "see the system's log",
                       reasons);
}
