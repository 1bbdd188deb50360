#include "heap/pressure.h"

#include <time.h>

enum { REFUSALS_IN_A_RUN = 16, PAUSE_NANOSECONDS = 5 * 1000 * 1000 };

/* Relaxed throughout: a stale value costs one more try, or one more fallback within the pause. A
 * thread sees the effect of its own frees, and of those that it has synchronised with. */
static atomic_bool nothing_freed;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

oa_status oa_pressure_standing_refusal(struct oa_source *source)
{
    if (OA_LIKELY(atomic_load_explicit(&source->refusals, memory_order_relaxed) == 0))
        return OA_OK;
    if (!atomic_load_explicit(&nothing_freed, memory_order_relaxed))
        atomic_store_explicit(&source->refusals, 0, memory_order_relaxed);
    bool stands =
        atomic_load_explicit(&source->refusals, memory_order_relaxed) >= REFUSALS_IN_A_RUN &&
        now() - atomic_load_explicit(&source->refused_at, memory_order_relaxed) < PAUSE_NANOSECONDS;
    return stands ? atomic_load_explicit(&source->refusal, memory_order_relaxed) : OA_OK;
}

void oa_pressure_note_refusal(struct oa_source *source, oa_status status)
{
    if (!source->provider->scarce)
        return;
    atomic_store_explicit(&source->refusal, status, memory_order_relaxed);
    atomic_store_explicit(&source->refused_at, now(), memory_order_relaxed);
    atomic_fetch_add_explicit(&source->refusals, 1, memory_order_relaxed);
    atomic_store_explicit(&nothing_freed, true, memory_order_relaxed);
}

void oa_pressure_note_release(const struct oa_source *source)
{
    if (source->provider->scarce && atomic_load_explicit(&nothing_freed, memory_order_relaxed))
        atomic_store_explicit(&nothing_freed, false, memory_order_relaxed);
}
