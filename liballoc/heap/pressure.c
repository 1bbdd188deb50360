#include "heap/pressure.h"

#include <time.h>

enum { REFUSALS_IN_A_RUN = 16, PAUSE_NANOSECONDS = 5 * 1000 * 1000 };

/* Frees of scarce memory are counted only while some backend has been refused since the last one,
 * so that threads do not fight over the count.
 *
 * Relaxed throughout: a stale value costs one more try, or one more fallback within the pause. A
 * thread sees the effect of its own frees, and of those that it has synchronised with. */
static atomic_bool watched;
static atomic_uint releases;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

oa_status oa_pressure_standing_refusal(struct oa_backend *backend)
{
    if (OA_LIKELY(atomic_load_explicit(&backend->refusals, memory_order_relaxed) == 0))
        return OA_OK;
    if (atomic_load_explicit(&releases, memory_order_relaxed) !=
        atomic_load_explicit(&backend->releases_seen, memory_order_relaxed))
        atomic_store_explicit(&backend->refusals, 0, memory_order_relaxed);
    bool stands =
        atomic_load_explicit(&backend->refusals, memory_order_relaxed) >= REFUSALS_IN_A_RUN &&
        now() - atomic_load_explicit(&backend->refused_at, memory_order_relaxed) <
            PAUSE_NANOSECONDS;
    return stands ? atomic_load_explicit(&backend->refusal, memory_order_relaxed) : OA_OK;
}

void oa_pressure_note_refusal(struct oa_backend *backend, oa_status status)
{
    if (!backend->provider->scarce)
        return;
    atomic_store_explicit(&backend->refusal, status, memory_order_relaxed);
    atomic_store_explicit(&backend->refused_at, now(), memory_order_relaxed);
    atomic_fetch_add_explicit(&backend->refusals, 1, memory_order_relaxed);
    atomic_store_explicit(&backend->releases_seen,
                          atomic_load_explicit(&releases, memory_order_relaxed),
                          memory_order_relaxed);
    atomic_store_explicit(&watched, true, memory_order_relaxed);
}

void oa_pressure_note_release(const struct oa_backend *backend)
{
    if (!backend->provider->scarce || !atomic_load_explicit(&watched, memory_order_relaxed))
        return;
    atomic_store_explicit(&watched, false, memory_order_relaxed);
    atomic_fetch_add_explicit(&releases, 1, memory_order_relaxed);
}
