/* System events. ROCr tells of a memory fault here, and never through the queue's callback. */
#include <pthread.h>
#include <stdlib.h>

#include "../core/reach.h"
#include "runtime.h"

enum { MOST_HANDLERS = 8 };

static struct handlers {
    struct {
        hsa_amd_system_event_callback_t callback;
        void *data;
    } items[MOST_HANDLERS];
    int count;
} handlers;

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback,
                                                   void *data)
{
    STARTED_CALL();
    REQUIRE_ARGUMENT(callback);
    if (handlers.count == MOST_HANDLERS)
        stop("the stand-in has no room for more handlers, and none can be removed");
    handlers.items[handlers.count].callback = callback;
    handlers.items[handlers.count++].data = data;
    return HSA_STATUS_SUCCESS;
}

static struct handlers current_handlers(void)
{
    HOLD_LOCK();
    return handlers;
}

/* Tells every handler of a fault, and gives whether one takes charge. Tests call it too. */
bool stand_in_memory_fault(int device);
bool stand_in_memory_fault(int device)
{
    struct handlers all = current_handlers();
    hsa_amd_event_t event = {
        .event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT,
        .memory_fault = {.agent = agent_of(device),
                         .virtual_address = latest_refused_address() & -(uintptr_t)(4 * KIB),
                         .fault_reason_mask = HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT}};
    bool is_handled = false;
    for (int i = 0; i < all.count; i++)
        is_handled |= all.items[i].callback(&event, all.items[i].data) == HSA_STATUS_SUCCESS;
    return is_handled;
}

static void *tell_handlers(void *device)
{
    if (!stand_in_memory_fault((int)(intptr_t)device)) {
        say("no handler takes the memory fault, so the runtime aborts");
        abort();
    }
    return NULL;
}

void report_memory_fault(int device)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, tell_handlers, (void *)(intptr_t)device) != 0)
        stop("cannot start a thread");
    pthread_detach(thread);
}
