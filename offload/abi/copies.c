/* The routines that copy and fill device memory. Each checks its arguments into a job, which it
 * then runs, or hands to a task if it is asynchronous. */
#include <string.h>

#include "offload/abi/routine.h"
#include "offload/base/libomp.h"
#include "offload/base/records.h"
#include "offload/base/report.h"
#include "offload/map/strided.h"

struct side {
    struct oa_target *target; /* NULL if the memory is the CPU's */
    struct oa_target *owner;  /* NULL if it is the host's */
    uintptr_t first;
    size_t pitches[OA_MAX_DIMENSIONS]; /* bytes from one index to the next */
};

/* Rows of bytes, in a box of DIMENSIONS dimensions. A plain copy is one row, with none. */
struct job {
    const char *routine;
    const void *caller;
    struct side to, from;
    size_t row;
    int dimensions;
    size_t counts[OA_MAX_DIMENSIONS];
    bool fills;
    int byte;
};

/* ---- Running ---- */

/* Copies between two GPUs that cannot reach each other. */
static __attribute__((noinline)) void relay_row(const struct job *job, struct oa_queue *queue,
                                                uintptr_t to, uintptr_t from)
{
    size_t most = oa_min(job->row, 16 * OA_MIB);
    void *buffer = oa_records_require(NULL, most);
    struct oa_queue source;
    oa_queue_start(&source, &job->from.target->device);
    for (size_t done = 0; done < job->row && queue->status == OA_OK; done += most) {
        size_t size = oa_min(most, job->row - done);
        oa_queue_copy(&source, (uintptr_t)buffer, from + done, size, OA_FROM_DEVICE);
        queue->status = oa_queue_conclude(&source, &queue->complaint);
        oa_queue_copy(queue, to + done, (uintptr_t)buffer, size, OA_TO_DEVICE);
        oa_queue_finish(queue);
    }
    oa_free(buffer);
}

/* QUEUE is NULL if only the CPU takes part. */
static void run_row(const struct job *job, struct oa_queue *queue, uintptr_t to, uintptr_t from)
{
    const struct oa_target *source = job->from.target;
    if (!queue && job->fills)
        memset((void *)to, job->byte, job->row);
    else if (!queue)
        memmove((void *)to, (const void *)from, job->row);
    else if (job->fills)
        queue->device->operations->fill(queue, (void *)to, job->byte, job->row);
    else if (!source || !job->to.target)
        oa_queue_copy(queue, to, from, job->row, source ? OA_FROM_DEVICE : OA_TO_DEVICE);
    else if (source == job->to.target)
        oa_queue_copy(queue, to, from, job->row, OA_WITHIN_DEVICE);
    else if (source->device.operations != queue->device->operations ||
             !queue->device->operations->copy_from_peer(queue, (void *)to, &source->device,
                                                        (const void *)from, job->row))
        relay_row(job, queue, to, from);
}

static void run_box(const struct job *job, struct oa_queue *queue, int level, uintptr_t to,
                    uintptr_t from)
{
    if (level == job->dimensions) {
        run_row(job, queue, to, from);
        return;
    }
    for (size_t i = 0; i < job->counts[level]; i++)
        run_box(job, queue, level + 1, to + i * job->to.pitches[level],
                from + i * job->from.pitches[level]);
}

static inline int carry_out(const struct job *job)
{
    const struct oa_target *target = job->to.target ? job->to.target : job->from.target;
    struct oa_queue queue;
    oa_queue_start(&queue, target ? &target->device : NULL);
    if (oa_tells(OA_TELL_COPIES))
        oa_warn("%s: writes %s%zu bytes at %p", job->routine, job->dimensions ? "rows of " : "",
                job->row, (void *)job->to.first);
    if (job->row > 0)
        run_box(job, target ? &queue : NULL, 0, job->to.first, job->from.first);
    return oa_queue_finish(&queue) == OA_OK ? 0
                                            : oa_routine_refuse(job->routine, queue.complaint.text);
}

/* A box counts as one operation. */
static __attribute__((noinline)) int run_observed(const struct job *job)
{
    const struct side *near = job->to.owner ? &job->to : &job->from;
    const struct side *far = job->to.owner ? &job->from : &job->to;
    struct oa_call call;
    size_t size = job->row;
    for (int i = 0; i < job->dimensions; i++)
        size *= job->counts[i];
    if (!near->owner || size == 0)
        return carry_out(job);
    oa_call_begin(&call, job->routine, job->caller,
                  (struct oa_operation){job->fills         ? OA_FILL
                                        : near == &job->to ? OA_SEND
                                                           : OA_FETCH,
                                        &near->owner->device,
                                        far->owner ? &far->owner->device : NULL, far->first,
                                        near->first, .size = size});
    int result = carry_out(job);
    oa_call_end(&call);
    return result;
}

static int run(const struct job *job)
{
    return oa_is_observed() ? run_observed(job) : carry_out(job);
}

/* The caller has long had its result, and would go on with wrong data. */
static void run_deferred(const void *job)
{
    if (run(job) != 0)
        oa_terminate();
}

static int defer(const struct job *job, int count, struct oa_dependence *const *objects)
{
    if (count < 0 || (count > 0 && !objects))
        return oa_routine_refuse(job->routine, "the list of dependences is not valid");
    oa_libomp_defer_after(run_deferred, job, sizeof *job, count, objects);
    return 0;
}

/* ---- Checking ---- */

static bool plan_side(struct job *job, struct side *side, const void *pointer, size_t offset,
                      int device)
{
    side->first = (uintptr_t)pointer + offset;
    if (!oa_routine_target(job->routine, device, &side->target))
        return false;
    side->owner = side->target;
    if (side->target && !side->target->device.gpu)
        side->target = NULL;
    if (pointer || job->row == 0)
        return true;
    oa_routine_refuse(job->routine,
                      side == &job->to ? "the destination is null" : "the source is null");
    return false;
}

static bool plan_copy(struct job *job, const char *routine, void *to, const void *from, size_t size,
                      size_t to_offset, size_t from_offset, int to_device, int from_device)
{
    /* The arrays stay unset: clearing them would cost more than a small copy. */
    job->routine = routine;
    job->row = size;
    job->dimensions = 0;
    job->fills = false;
    return plan_side(job, &job->to, to, to_offset, to_device) &&
           plan_side(job, &job->from, from, from_offset, from_device);
}

struct box {
    size_t element;
    int dimensions;
    const size_t *volume, *to_offsets, *from_offsets, *to_shape, *from_shape;
};

static bool plan_shape(const char *routine, struct side *side, const struct box *box,
                       const size_t *offsets, const size_t *shape)
{
    size_t pitch = box->element;
    for (int i = box->dimensions - 1; i >= 0; i--) {
        side->pitches[i] = pitch;
        side->first += offsets[i] * pitch;
        if (offsets[i] > shape[i] || box->volume[i] > shape[i] - offsets[i]) {
            oa_warn("%s: in dimension %d, %zu elements from %zu on do not fit in %zu", routine, i,
                    box->volume[i], offsets[i], shape[i]);
            return false;
        }
        if (__builtin_mul_overflow(pitch, shape[i], &pitch)) {
            oa_routine_refuse(routine, "the array's size overflows");
            return false;
        }
    }
    return true;
}

static bool plan_box(struct job *job, const char *routine, void *to, const void *from,
                     const struct box *box, int to_device, int from_device)
{
    if (box->dimensions < 1 || box->dimensions > OA_MAX_DIMENSIONS) {
        oa_warn("%s: it takes 1 to %d dimensions, not %d", routine, OA_MAX_DIMENSIONS,
                box->dimensions);
        return false;
    }
    if (!box->volume || !box->to_offsets || !box->from_offsets || !box->to_shape ||
        !box->from_shape) {
        oa_routine_refuse(routine, "the volume, the offsets or the dimensions are null");
        return false;
    }
    if (!plan_copy(job, routine, to, from, box->element, 0, 0, to_device, from_device) ||
        !plan_shape(routine, &job->to, box, box->to_offsets, box->to_shape) ||
        !plan_shape(routine, &job->from, box, box->from_offsets, box->from_shape))
        return false;
    memcpy(job->counts, box->volume, box->dimensions * sizeof *job->counts);
    /* A row grows for as long as it is contiguous on both sides. */
    int last = box->dimensions - 1;
    for (; last >= 0 && job->to.pitches[last] == job->row && job->from.pitches[last] == job->row;
         last--)
        job->row *= box->volume[last];
    job->dimensions = last + 1;
    return true;
}

static bool plan_fill(struct job *job, const char *routine, void *to, int byte, size_t size,
                      int device)
{
    *job = (struct job){
        .routine = routine, .caller = job->caller, .row = size, .fills = true, .byte = byte};
    return plan_side(job, &job->to, to, 0, device);
}

/* ---- The routines ---- */

OA_PUBLIC int omp_target_memcpy(void *to, const void *from, size_t size, size_t to_offset,
                                size_t from_offset, int to_device, int from_device)
{
    OA_HAND_ON(omp_target_memcpy, to, from, size, to_offset, from_offset, to_device, from_device);
    struct job job;
    job.caller = OA_CALLER;
    return plan_copy(&job, __func__, to, from, size, to_offset, from_offset, to_device, from_device)
               ? run(&job)
               : OA_ROUTINE_FAILED;
}

OA_PUBLIC int omp_target_memcpy_async(void *to, const void *from, size_t size, size_t to_offset,
                                      size_t from_offset, int to_device, int from_device, int count,
                                      struct oa_dependence *const *objects)
{
    OA_HAND_ON(omp_target_memcpy_async, to, from, size, to_offset, from_offset, to_device,
               from_device, count, objects);
    struct job job;
    job.caller = OA_CALLER;
    return plan_copy(&job, __func__, to, from, size, to_offset, from_offset, to_device, from_device)
               ? defer(&job, count, objects)
               : OA_ROUTINE_FAILED;
}

/* With two null pointers, this and the next ask how many dimensions there may be. */
OA_PUBLIC int omp_target_memcpy_rect(void *to, const void *from, size_t element, int dimensions,
                                     const size_t *volume, const size_t *to_offsets,
                                     const size_t *from_offsets, const size_t *to_shape,
                                     const size_t *from_shape, int to_device, int from_device)
{
    OA_HAND_ON(omp_target_memcpy_rect, to, from, element, dimensions, volume, to_offsets,
               from_offsets, to_shape, from_shape, to_device, from_device);
    struct job job;
    job.caller = OA_CALLER;
    struct box box = {element, dimensions, volume, to_offsets, from_offsets, to_shape, from_shape};
    if (!to && !from)
        return OA_MAX_DIMENSIONS;
    return plan_box(&job, __func__, to, from, &box, to_device, from_device) ? run(&job)
                                                                            : OA_ROUTINE_FAILED;
}

OA_PUBLIC int omp_target_memcpy_rect_async(void *to, const void *from, size_t element,
                                           int dimensions, const size_t *volume,
                                           const size_t *to_offsets, const size_t *from_offsets,
                                           const size_t *to_shape, const size_t *from_shape,
                                           int to_device, int from_device, int count,
                                           struct oa_dependence *const *objects)
{
    OA_HAND_ON(omp_target_memcpy_rect_async, to, from, element, dimensions, volume, to_offsets,
               from_offsets, to_shape, from_shape, to_device, from_device, count, objects);
    struct job job;
    job.caller = OA_CALLER;
    struct box box = {element, dimensions, volume, to_offsets, from_offsets, to_shape, from_shape};
    if (!to && !from)
        return OA_MAX_DIMENSIONS;
    return plan_box(&job, __func__, to, from, &box, to_device, from_device)
               ? defer(&job, count, objects)
               : OA_ROUTINE_FAILED;
}

OA_PUBLIC void *omp_target_memset(void *to, int byte, size_t size, int device)
{
    OA_HAND_ON(omp_target_memset, to, byte, size, device);
    struct job job;
    job.caller = OA_CALLER;
    return plan_fill(&job, __func__, to, byte, size, device) && run(&job) == 0 ? to : NULL;
}

OA_PUBLIC void *omp_target_memset_async(void *to, int byte, size_t size, int device, int count,
                                        struct oa_dependence *const *objects)
{
    OA_HAND_ON(omp_target_memset_async, to, byte, size, device, count, objects);
    struct job job;
    job.caller = OA_CALLER;
    return plan_fill(&job, __func__, to, byte, size, device) && defer(&job, count, objects) == 0
               ? to
               : NULL;
}
