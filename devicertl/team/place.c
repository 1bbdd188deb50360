#include "team/place.h"

#include "team/threads.h"

static uint32_t depth(void)
{
    struct oa_thread_state *thread = oa_thread_if_any();
    return thread ? thread->context.depth : 0;
}

struct oa_place oa_place(void)
{
    uint32_t size = oa_team_size();
    if (size <= 1 || (oa_may_nest() && depth() > 0))
        return (struct oa_place){0, 1};
    return (struct oa_place){oa_thread_index(), size};
}

uint32_t oa_level(void)
{
    return oa_team_size() > 0 ? 1 + depth() : 0;
}

uint32_t oa_task_depth(void)
{
    return oa_level() + oa_controls()->task_depth;
}

void oa_barrier(void)
{
    uint32_t threads = oa_place().threads;
    if (threads > 1)
        oa_team_barrier(threads);
}

const volatile struct oa_controls *oa_controls(void)
{
    struct oa_thread_state *thread = oa_thread_if_any();
    return thread && thread->context.has_controls ? &thread->context.controls : oa_team_controls();
}

volatile struct oa_controls *oa_controls_to_change(void)
{
    if (oa_team_size() == 0)
        return oa_team_controls();
    struct oa_context *context = &oa_thread_state()->context;
    if (!context->has_controls)
        context->controls = *oa_team_controls();
    context->has_controls = true;
    return &context->controls;
}

void oa_leave_region(void)
{
    struct oa_thread_state *thread = oa_thread_if_any();
    if (!thread)
        return;
    thread->context.has_controls = false;
    thread->context.earlier_turns = 0;
}
