/* Parallel regions, and the constructs that pick one of their threads. Only the outermost region
 * has more than one. */
#include "abi/invoke.h"
#include "base/message.h"
#include "base/numbers.h"
#include "team/place.h"
#include "team/threads.h"
#include "work/dispatch.h"

static uint32_t choose_size(bool may_be_active, int32_t clause)
{
    const volatile struct oa_controls *controls = oa_team_controls();
    if (!may_be_active || !controls->may_be_active)
        return 1;
    uint32_t wanted = clause > 0 ? (uint32_t)clause : controls->threads;
    return wanted > 0 ? oa_lesser(wanted, oa_team_capacity()) : oa_team_capacity();
}

static OA_OUTLINE void enter_nested(struct oa_context *outer)
{
    struct oa_context *context = &oa_thread_state()->context;
    *outer = *context;
    context->depth++;
    context->is_in_doacross = false;
    context->controls.is_explicit = context->controls.is_final = false;
}

/* The threads of a region that a task starts are not in that task. */
static uint32_t swap_task_flags(uint32_t flags)
{
    volatile struct oa_controls *controls = oa_team_controls();
    uint32_t old = controls->is_explicit | controls->is_final << 1;
    controls->is_explicit = flags & 1;
    controls->is_final = flags >> 1;
    return old;
}

/* OpenMPOpt would give __kmpc_parallel_60 a direct call of every region in the program. With one
 * nested region that makes it recursive: it is then not inlined, and each kernel needs the
 * registers and shared memory of all. The offset is zero, which shows only after inlining. */
static inline OA_INLINE void *disguised(void *function, int64_t argument_count)
{
    /* The optimiser may rule out nesting by either. A call of printf defeats only the first. */
    int may_nest = oa_may_nest(), is_unsure = oa_spmd_answer() > 1;
    return (char *)function + (may_nest & is_unsure & (__builtin_popcountll(argument_count) > 32));
}

/* Always inlined, so that the region's function is called directly, and from one place. */
OA_INLINE void __kmpc_parallel_60(OA_CALLER, int32_t may_be_active, int32_t clause,
                                  OA_UNUSED int32_t binding, void *function, void *wrapper,
                                  void **arguments, int64_t argument_count, int32_t is_strict)
{
    /* A test of all 64 bits would let the runtime's own build fold `disguised` away. */
    if ((uint32_t)argument_count > OA_MOST_ARGUMENTS)
        oa_stop("a parallel region uses %lu variables from outside it, and the limit is %lu; put "
                "some in a struct",
                argument_count, OA_MOST_ARGUMENTS);
    bool is_nested = oa_may_nest() && oa_team_size() > 0, is_spmd = oa_is_spmd();
    bool is_open = oa_region_spans_chunks();
    uint32_t size = is_nested ? 1
                    : is_open ? oa_block_size()
                              : choose_size(may_be_active && (is_spmd || wrapper), clause);
    if (is_strict && may_be_active && clause > 0 && size != (uint32_t)clause)
        oa_stop("num_threads(strict: %lu) cannot be met: the region can have %lu", clause, size);

    struct oa_context outer;
    uint32_t task_flags = 0;
    if (is_nested) {
        enter_nested(&outer);
    } else if (is_spmd && !is_open) {
        if (oa_thread_index() == 0)
            oa_dispatch_reset();
        /* No thread is in serial code after this. All store the size, which saves a barrier. */
        oa_sync_block();
        oa_set_team_size(size);
        oa_region_opened(size);
    } else if (!is_spmd) {
        task_flags = swap_task_flags(0);
        if (size > 1) {
            oa_dispatch_reset();
            oa_workers_run(wrapper, size, arguments, argument_count);
            swap_task_flags(task_flags);
            return;
        }
        oa_set_team_size(1);
    }

    if (is_nested || !is_spmd || oa_thread_index() < size)
        oa_invoke(disguised(function, argument_count), arguments, argument_count);

    if (is_nested) {
        oa_thread_if_any()->context = outer;
        return;
    }
    oa_leave_region();
    if (oa_region_spans_chunks())
        return;
    if (is_spmd)
        oa_sync_block();
    else
        swap_task_flags(task_flags);
    oa_set_team_size(0);
}

void __kmpc_barrier(OA_CALLER)
{
    oa_barrier();
}

int32_t __kmpc_masked(OA_CALLER, int32_t filter)
{
    return oa_place().number == (uint32_t)filter;
}

int32_t __kmpc_master(OA_CALLER)
{
    return oa_place().number == 0;
}

int32_t __kmpc_single(OA_CALLER)
{
    return oa_place().number == 0;
}

void __kmpc_end_masked(OA_CALLER)
{
}

void __kmpc_end_master(OA_CALLER)
{
}

void __kmpc_end_single(OA_CALLER)
{
}

/* Cancellation is off, as it is on a host without OMP_CANCELLATION. */
int32_t __kmpc_cancel(OA_CALLER, OA_UNUSED int32_t kind)
{
    return 0;
}

int32_t __kmpc_cancellationpoint(OA_CALLER, OA_UNUSED int32_t kind)
{
    return 0;
}

int32_t __kmpc_cancel_barrier(OA_CALLER)
{
    oa_barrier();
    return 0;
}

/* A GPU's threads cannot be bound. */
void __kmpc_push_proc_bind(OA_CALLER, OA_UNUSED int32_t binding)
{
}

void __kmpc_error(OA_LOCATION, int32_t severity, const char *text)
{
    enum { WARNING = 1 };
    if (severity != WARNING)
        oa_stop_quoting("error directive: %s", text ? text : "fatal", NULL, 0);
    oa_warn_quoting("error directive: %s", text ? text : "warning");
}
