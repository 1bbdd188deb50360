#include "offload/observe/observe.h"

#include <pthread.h>

#include "observe/variables.h"
#include "offload/base/clock.h"
#include "offload/check/check.h"
#include "offload/observe/ompt.h"
#include "offload/observe/profile.h"
#include "offload/observe/waste.h"

enum { TIMED = OA_TELL_TOOL | OA_TELL_PROFILE };

static __thread struct oa_directive *current;

static void find_observers(void)
{
    if (oa_private_wants_variables()) {
        oa_waste_start();
        oa_add_observer(OA_TELL_REPORT);
    }
    if (oa_check_start())
        oa_add_observer(OA_TELL_CHECK);
    if (oa_profile_start())
        oa_add_observer(OA_TELL_PROFILE);
    if (oa_ompt_connect())
        oa_add_observer(OA_TELL_TOOL);
}

void oa_observe_start(void)
{
    static pthread_once_t finding = PTHREAD_ONCE_INIT;
    pthread_once(&finding, find_observers);
}

void oa_observe_stop(void)
{
    if (oa_tells(OA_TELL_CHECK))
        oa_check_stop();
    if (oa_tells(OA_TELL_TOOL))
        oa_ompt_finalize_devices();
    if (oa_tells(OA_TELL_PROFILE))
        oa_profile_flush();
}

/* Those who time things are innermost, so that the others' work does not count. */
void oa_observe_directive(struct oa_directive *directive)
{
    directive->outer = current;
    current = directive;
    if (oa_tells(OA_TELL_CHECK))
        oa_check_directive(directive);
    if (oa_tells(OA_TELL_REPORT) && directive->kind == OA_ROUTINE)
        oa_waste_note_use(directive->device);
    if (oa_tells(OA_TELL_TOOL))
        oa_ompt_directive(directive, true);
    if (oa_tells(OA_TELL_PROFILE))
        directive->start = oa_now();
}

void oa_observe_directive_end(struct oa_directive *directive)
{
    if (oa_tells(OA_TELL_PROFILE))
        oa_profile_directive(directive, oa_now());
    if (oa_tells(OA_TELL_TOOL))
        oa_ompt_directive(directive, false);
    current = directive->outer;
    if (oa_tells(OA_TELL_CHECK))
        oa_check_directive_end(directive);
}

void oa_observe_operation(struct oa_operation *operation)
{
    /* Only a directive that began before the observers did has none. */
    if (!current)
        return;
    if (oa_tells(OA_TELL_REPORT))
        oa_waste_before(current, operation);
    if (oa_tells(OA_TELL_CHECK))
        oa_check_before(current, operation);
    if (oa_tells(OA_TELL_TOOL))
        oa_ompt_operation(current, operation);
    if (oa_tells(TIMED))
        operation->start = oa_now();
}

void oa_observe_operation_end(struct oa_operation *operation, struct oa_queue *queue)
{
    if (!current)
        return;
    if (queue &&
        (oa_tells(TIMED) || (oa_tells(OA_TELL_REPORT) && oa_waste_needs_result(operation))))
        oa_queue_finish(queue);
    if (oa_tells(TIMED))
        operation->end = oa_now();
    if (oa_tells(OA_TELL_TOOL))
        oa_ompt_operation_end(current, operation, queue ? queue->granted_teams : 0);
    if (oa_tells(OA_TELL_PROFILE))
        oa_profile_operation(current, operation);
    if (oa_tells(OA_TELL_CHECK))
        oa_check_after(current, operation);
    if (oa_tells(OA_TELL_REPORT))
        oa_waste_after(current, operation);
}

void oa_observe_escape(const struct oa_device *device)
{
    if (oa_tells(OA_TELL_REPORT))
        oa_waste_note_escape(device);
}

void oa_observe_image(const struct oa_device *device, const char *file, const void *bytes,
                      size_t size, uint64_t serial)
{
    if (oa_tells(OA_TELL_TOOL))
        oa_ompt_image(device, file, bytes, size, serial);
}

void oa_observe_global(const struct oa_device *device, struct oa_range host, uintptr_t address,
                       const char *name)
{
    if (oa_tells(OA_TELL_CHECK))
        oa_check_global(device, host, address, name);
}

void oa_observe_closing(struct oa_range library)
{
    if (oa_tells(OA_TELL_CHECK))
        oa_check_closing(library);
    if (oa_tells(OA_TELL_REPORT))
        oa_waste_forget();
}
