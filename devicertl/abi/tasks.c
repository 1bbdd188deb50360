/* A task runs at once, on the thread that makes it. So every dependence is met already, nothing is
 * left to wait for, and tasks end in the order that the data-sharing stack needs. */
#include "abi/compiler.h"
#include "base/warp.h"
#include "team/frames.h"
#include "team/place.h"
#include "work/task_reductions.h"

enum { IS_FINAL = 2, HAS_DESTRUCTORS = 8 };
enum { GRAIN_SIZE = 1, TASK_COUNT = 2 };
enum { ALIGNMENT = 16 };

struct task;
typedef int32_t task_function(int32_t thread, struct task *task);
typedef void copy_function(struct task *to, struct task *from, int32_t has_last);

/* The compiler's part. The private variables follow it, and then the shared ones' addresses. */
struct task {
    void *shareds;
    task_function *run;
    int32_t part;
    task_function *destroy;
};

/* Ours, before that. */
struct header {
    _Alignas(ALIGNMENT) struct oa_controls outer;
    size_t size; /* with all that follows */
    uint32_t flags;
    bool has_begun, has_turn;
};

static struct header *header_of(struct task *task)
{
    return (struct header *)task - 1;
}

struct task *__kmpc_omp_task_alloc(OA_CALLER, int32_t flags, size_t task_size, size_t shareds_size,
                                   task_function *run)
{
    size_t shareds_offset = oa_align_up(task_size, ALIGNMENT);
    size_t size = sizeof(struct header) + shareds_offset + oa_align_up(shareds_size, ALIGNMENT);
    struct header *header = oa_frame_push(size);
    struct task *task = (struct task *)(header + 1);
    *header = (struct header){.size = size, .flags = flags};
    *task = (struct task){.shareds = (char *)task + shareds_offset, .run = run};
    return task;
}

static void begin(struct task *task)
{
    struct header *header = header_of(task);
    volatile struct oa_controls *controls = oa_controls_to_change();
    header->has_begun = true;
    if ((header->has_turn = oa_task_needs_turn()))
        oa_task_take_turn();
    header->outer = *controls;
    controls->task_depth = header->outer.task_depth + 1;
    controls->is_explicit = true;
    controls->is_final = header->outer.is_final || header->flags & IS_FINAL;
}

static void discard(struct task *task)
{
    struct header *header = header_of(task);
    if (header->flags & HAS_DESTRUCTORS)
        task->destroy(oa_thread_index(), task);
    oa_frame_pop(header, header->size);
}

static void end(struct task *task)
{
    *oa_controls_to_change() = header_of(task)->outer;
    if (header_of(task)->has_turn)
        oa_task_end_turn();
    discard(task);
}

/* An untied task hands itself in again to have its next part run. */
static void run_part(struct task *task)
{
    bool is_first_part = !header_of(task)->has_begun;
    if (is_first_part)
        begin(task);
    task->run(oa_thread_index(), task);
    if (is_first_part)
        end(task);
}

static int32_t run(struct task *task)
{
    if (!oa_lanes_move_in_lockstep() || !oa_task_needs_turn()) {
        run_part(task);
        return 0;
    }
    oa_lanes lanes = oa_active_lanes();
    for (oa_lanes rest = lanes; rest; rest &= rest - 1) {
        if (oa_leads(rest))
            run_part(task);
        oa_sync_lanes(lanes);
    }
    return 0;
}

int32_t __kmpc_omp_task(OA_CALLER, struct task *task)
{
    return run(task);
}

int32_t __kmpc_omp_task_with_deps(OA_CALLER, struct task *task, OA_UNUSED int32_t count,
                                  OA_UNUSED void *list, OA_UNUSED int32_t other_count,
                                  OA_UNUSED void *other_list)
{
    return run(task);
}

void __kmpc_omp_task_begin_if0(OA_CALLER, struct task *task)
{
    begin(task);
}

void __kmpc_omp_task_complete_if0(OA_CALLER, struct task *task)
{
    end(task);
}

static struct task *clone_task(struct task *pattern)
{
    struct header *header = header_of(pattern), *copy = oa_frame_push(header->size);
    struct task *task = (struct task *)(copy + 1);
    __builtin_memcpy(__builtin_assume_aligned(copy, ALIGNMENT),
                     __builtin_assume_aligned(header, ALIGNMENT), header->size);
    task->shareds = (char *)task + ((char *)pattern->shareds - (char *)pattern);
    return task;
}

/* LOWER and UPPER point into the pattern, of which each task is a copy. The step is one. */
void __kmpc_taskloop_5(OA_CALLER, struct task *pattern, OA_UNUSED int32_t may_defer,
                       uint64_t *lower, uint64_t *upper, OA_UNUSED int64_t step,
                       OA_UNUSED int32_t has_no_group, int32_t clause, uint64_t amount,
                       int32_t is_strict, copy_function *copy)
{
    uint64_t first = *lower, left = *upper - *lower + 1, tasks = 1;
    bool has_exact_grain = clause == GRAIN_SIZE && is_strict && amount > 0;
    if (amount > 0 && clause == GRAIN_SIZE)
        tasks = oa_greater(left / amount, 1);
    else if (amount > 0 && clause == TASK_COUNT)
        tasks = amount;
    for (uint64_t length; left > 0; first += length, left -= length, tasks--) {
        length = has_exact_grain ? oa_lesser(amount, left) : (left - 1) / tasks + 1;
        struct task *task = clone_task(pattern);
        ptrdiff_t shift = (char *)task - (char *)pattern;
        *(uint64_t *)((char *)lower + shift) = first;
        *(uint64_t *)((char *)upper + shift) = first + length - 1;
        if (copy)
            copy(task, pattern, length == left);
        run(task);
    }
    discard(pattern);
}

void __kmpc_taskloop(OA_CALLER, struct task *pattern, int32_t may_defer, uint64_t *lower,
                     uint64_t *upper, int64_t step, int32_t has_no_group, int32_t clause,
                     uint64_t amount, copy_function *copy)
{
    __kmpc_taskloop_5(location, caller, pattern, may_defer, lower, upper, step, has_no_group,
                      clause, amount, false, copy);
}

int32_t __kmpc_omp_taskwait(OA_CALLER)
{
    return 0;
}

void __kmpc_omp_taskwait_deps_51(OA_CALLER, OA_UNUSED int32_t count, OA_UNUSED void *list,
                                 OA_UNUSED int32_t other_count, OA_UNUSED void *other_list,
                                 OA_UNUSED int32_t has_nowait)
{
}

int32_t __kmpc_omp_taskyield(OA_CALLER, OA_UNUSED int32_t part)
{
    return 0;
}

int32_t __kmpc_omp_reg_task_with_affinity(OA_CALLER, OA_UNUSED struct task *task,
                                          OA_UNUSED int32_t count, OA_UNUSED void *list)
{
    return 0;
}

void __kmpc_taskgroup(OA_CALLER)
{
    oa_taskgroup_start();
}

void __kmpc_end_taskgroup(OA_CALLER)
{
    oa_taskgroup_end();
}

void *__kmpc_task_reduction_get_th_data(OA_UNUSED int32_t caller, OA_UNUSED void *group,
                                        void *variable)
{
    return oa_task_reduction_target(variable);
}

void *__kmpc_taskred_init(OA_UNUSED int32_t caller, int32_t count, struct oa_reduction_item *items)
{
    oa_taskgroup_reduces(count, items);
    return NULL;
}

void *__kmpc_taskred_modifier_init(OA_CALLER, OA_UNUSED int32_t is_worksharing, int32_t count,
                                   struct oa_reduction_item *items)
{
    oa_task_reduction_start(count, items);
    return NULL;
}

void __kmpc_task_reduction_modifier_fini(OA_CALLER, OA_UNUSED int32_t is_worksharing)
{
    oa_task_reduction_end();
}
