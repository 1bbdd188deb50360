/* The table behind stand_in.h. */
#include "control.h"

#include "calls.h"
#include "memory.h"
#include "transfer.h"

struct stand_in_launch latest_launch;

static long calls(const char *name)
{
    HOLD_LOCK();
    return count_calls(name);
}

static void fail(const char *name, long nth, long times, int code)
{
    HOLD_LOCK();
    plan_failure(name, nth, times, code);
}

static long live(const char *kind)
{
    HOLD_LOCK();
    return count_objects(kind_named(kind));
}

static size_t bytes(enum stand_in_memory kind, int device)
{
    HOLD_LOCK();
    return bytes_in_use(kind, device);
}

static size_t peak(enum stand_in_memory kind, int device)
{
    HOLD_LOCK();
    return peak_bytes(kind, device);
}

static enum stand_in_memory kind_at(const void *address)
{
    HOLD_LOCK();
    const struct allocation *allocation = allocation_known_as((uintptr_t)address);
    return allocation ? allocation->kind : STAND_IN_PAGEABLE;
}

static int device_at(const void *address)
{
    HOLD_LOCK();
    const struct allocation *allocation = allocation_known_as((uintptr_t)address);
    return allocation && allocation->device != HOST ? allocation->device : -1;
}

static void copy(void *to, const void *from, size_t size)
{
    HOLD_LOCK();
    copy_bytes((uintptr_t)to, (uintptr_t)from, size);
}

static void finish_work(void)
{
    HOLD_LOCK();
    finish_all();
}

static struct stand_in_launch launch(void)
{
    HOLD_LOCK();
    return latest_launch;
}

const struct stand_in stand_in_control = {
    .calls = calls,
    .fail = fail,
    .live = live,
    .bytes = bytes,
    .peak_bytes = peak,
    .kind_at = kind_at,
    .device_at = device_at,
    .read = copy,
    .write = copy,
    .finish = finish_work,
    .latest_launch = launch,
};
