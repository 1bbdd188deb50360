/* Signals. Waiting on one runs the work that would lower it. The stand-in's lock orders all
 * accesses, so the variants of a call for different memory orders do the same. */
#include "runtime.h"

hsa_status_t find_signal(hsa_signal_t handle, struct signal **signal)
{
    *signal = find_object(SIGNAL, handle.handle);
    REQUIRE(*signal, HSA_STATUS_ERROR_INVALID_SIGNAL, "%#lx is no signal, or is destroyed",
            handle.handle);
    return HSA_STATUS_SUCCESS;
}

struct signal *signal_of(hsa_signal_t handle)
{
    struct signal *signal = find_object(SIGNAL, handle.handle);
    if (!signal)
        stop("%#lx is no signal, or is destroyed", handle.handle);
    return signal;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal)
{
    STARTED_CALL();
    REQUIRE_ARGUMENT(signal && (num_consumers == 0 || consumers));
    struct signal *created = create_object(SIGNAL, sizeof *created, RUNTIME);
    created->value = initial_value;
    signal->handle = created->object.id;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal)
{
    STARTED_CALL();
    struct signal *found;
    TRY(find_signal(signal, &found));
    require_idle(signal.handle, signal.handle);
    if (found->dependents > 0)
        stop("use after free: queued work still waits for signal %#lx", signal.handle);
    destroy_object(found);
    return HSA_STATUS_SUCCESS;
}

void expect_completion(struct work *work, struct signal *signal)
{
    work->uses[COMPLETION] = signal->object.id;
    signal->has_woken_early = false;
}

void complete(const struct work *work, bool has_failed)
{
    struct signal *signal = find_object(SIGNAL, work->uses[COMPLETION]);
    if (signal)
        signal->value = has_failed ? -1 : signal->value - 1;
}

/* The newest comes first: work that shares a signal is in no order because of that. */
uint64_t lowering_work(const struct signal *signal)
{
    uint64_t ticket = 0;
    for (const struct work *work = oldest_object(WORK); work; work = newer_object(work))
        if (work->uses[COMPLETION] == signal->object.id && !work->is_visited)
            ticket = work->object.id;
    return ticket;
}

bool is_zero(hsa_signal_t handle, uint64_t *helper)
{
    const struct signal *signal = signal_of(handle);
    *helper = signal->value ? lowering_work(signal) : 0;
    return signal->value == 0;
}

void count_dependent(hsa_signal_t handle, int change)
{
    signal_of(handle)->dependents += change;
}

static bool holds(hsa_signal_value_t value, hsa_signal_condition_t condition,
                  hsa_signal_value_t other)
{
    switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ:
        return value == other;
    case HSA_SIGNAL_CONDITION_NE:
        return value != other;
    case HSA_SIGNAL_CONDITION_LT:
        return value < other;
    case HSA_SIGNAL_CONDITION_GTE:
        return value >= other;
    }
    stop("%d is no condition", condition);
}

static hsa_signal_value_t load(hsa_signal_t handle)
{
    const struct signal *signal = signal_of(handle);
    poll_work(lowering_work(signal));
    return signal->value;
}

static hsa_signal_value_t await(hsa_signal_t handle, hsa_signal_condition_t condition,
                                hsa_signal_value_t other, uint64_t timeout)
{
    struct signal *signal = signal_of(handle);
    /* A wait may return early, so the first one for new work does. */
    if (!signal->has_woken_early || timeout == 0) {
        signal->has_woken_early = true;
        return load(handle);
    }
    for (uint64_t start = timestamp(); !holds(signal->value, condition, other);) {
        uint64_t ticket = lowering_work(signal);
        if (ticket && finish(ticket))
            continue;
        if (timestamp() - start > timeout)
            break;
        pause_unlocked();
        signal = signal_of(handle);
    }
    return signal->value;
}

static void store(hsa_signal_t handle, hsa_signal_value_t value)
{
    struct signal *signal = find_object(DOORBELL, handle.handle);
    if (signal) {
        signal->ring(signal, value);
        return;
    }
    signal = signal_of(handle);
    if (signal->value == 0 && value != 0 && signal->dependents > 0)
        stop("signal %#lx is reset while queued work still waits for it", handle.handle);
    signal->value = value;
}

#define READS(order)                                                                               \
    hsa_signal_value_t hsa_signal_load_##order(hsa_signal_t signal)                                \
    {                                                                                              \
        CALL();                                                                                    \
        return load(signal);                                                                       \
    }                                                                                              \
    hsa_signal_value_t hsa_signal_wait_##order(                                                    \
        hsa_signal_t signal, hsa_signal_condition_t condition, hsa_signal_value_t compare_value,   \
        uint64_t timeout_hint, hsa_wait_state_t wait_state_hint)                                   \
    {                                                                                              \
        CALL();                                                                                    \
        (void)wait_state_hint;                                                                     \
        return await(signal, condition, compare_value, timeout_hint);                              \
    }

#define WRITE(name, new_value)                                                                     \
    void name(hsa_signal_t signal, hsa_signal_value_t value)                                       \
    {                                                                                              \
        CALL();                                                                                    \
        store(signal, new_value);                                                                  \
    }

#define WRITES(order)                                                                              \
    WRITE(hsa_signal_store_##order, value)                                                         \
    WRITE(hsa_signal_silent_store_##order, value)                                                  \
    WRITE(hsa_signal_add_##order, signal_of(signal)->value + value)                                \
    WRITE(hsa_signal_subtract_##order, signal_of(signal)->value - value)

READS(relaxed)
READS(scacquire)
WRITES(relaxed)
WRITES(screlease)
