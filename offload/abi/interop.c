/* The interop directive. On a GPU an object has a stream of its own, whichever type was asked for:
 * the compiler passes `target, targetsync` as plain `target`. A host device has no foreign runtime,
 * and for that case OpenMP has `init` give omp_interop_none.
 *
 * Work that the program queues after a directive must not start before the directive's dependences
 * are met, so those are waited for at once, even under `nowait`. What `nowait` defers is the wait
 * for the stream. */
#include "offload/abi/interop.h"

#include "offload/abi/choice.h"
#include "offload/abi/foreign.h"
#include "offload/base/records.h"
#include "offload/base/report.h"

struct wait {
    const struct oa_location *location;
    struct oa_interop *object;
};

static _Noreturn void fail(const struct oa_location *location, const struct oa_device *device,
                           const struct oa_complaint *complaint)
{
    OA_FATAL("%s: device %d: interop: %s", oa_show_location(location).text, device->number,
             complaint->text);
}

static void wait_and_let_go(const void *data)
{
    const struct wait *wait = data;
    struct oa_interop *object = wait->object;
    const struct oa_device_operations *operations = object->device->operations;
    struct oa_complaint complaint;
    if (operations->wait_for_view(object->view.record, &complaint) != OA_OK)
        fail(wait->location, object->device, &complaint);
    /* Release and acquire: the last holder closes the stream after all others have used it. */
    if (atomic_fetch_sub_explicit(&object->holders, 1, memory_order_acq_rel) > 1)
        return;
    if (operations->close_view(object->view.record, &complaint) != OA_OK)
        fail(wait->location, object->device, &complaint);
    oa_free(object);
}

/* Takes over one hold on the object. */
static void synchronise(struct wait wait, int32_t count, struct oa_dependence *dependences,
                        bool nowait)
{
    oa_libomp_wait(count, dependences);
    if (wait.object && nowait)
        oa_libomp_defer(wait_and_let_go, &wait, sizeof wait, count, dependences);
    else if (wait.object)
        wait_and_let_go(&wait);
}

OA_PUBLIC void __tgt_interop_init(const struct oa_location *location, int32_t thread,
                                  struct oa_interop **object, int32_t type, int32_t device,
                                  int32_t count, struct oa_dependence *dependences, int32_t nowait)
{
    OA_HAND_ON(__tgt_interop_init, location, thread, object, type, device, count, dependences,
               nowait);
    const struct oa_target *target = oa_choose_target(location, device);
    struct oa_complaint complaint;
    oa_libomp_wait(count, dependences);
    *object = NULL;
    if (!target || !target->device.gpu)
        return;
    struct oa_interop *made = oa_records_require(NULL, sizeof *made);
    *made = (struct oa_interop){&target->device, .holders = 1};
    if (made->device->operations->open_view(made->device, &made->view, &complaint) != OA_OK)
        fail(location, made->device, &complaint);
    *object = made;
}

OA_PUBLIC void __tgt_interop_use(const struct oa_location *location, int32_t thread,
                                 struct oa_interop **object, int32_t device, int32_t count,
                                 struct oa_dependence *dependences, int32_t nowait)
{
    OA_HAND_ON(__tgt_interop_use, location, thread, object, device, count, dependences, nowait);
    /* Relaxed: the program's own hold keeps the object. */
    if (*object)
        atomic_fetch_add_explicit(&(*object)->holders, 1, memory_order_relaxed);
    synchronise((struct wait){location, *object}, count, dependences, nowait);
}

OA_PUBLIC void __tgt_interop_destroy(const struct oa_location *location, int32_t thread,
                                     struct oa_interop **object, int32_t device, int32_t count,
                                     struct oa_dependence *dependences, int32_t nowait)
{
    OA_HAND_ON(__tgt_interop_destroy, location, thread, object, device, count, dependences, nowait);
    synchronise((struct wait){location, *object}, count, dependences, nowait);
    *object = NULL;
}
