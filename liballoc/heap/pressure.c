#include "heap/pressure.h"

#include <time.h>

enum {
    REFUSALS_IN_A_RUN = 16,
    PAUSE_NANOSECONDS = 5 * 1000 * 1000,
    FUTILE_NANOSECONDS = 1000 * 1000 * 1000
};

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

/* ---- Giving memory up ---- */

bool oa_relief_covers(const struct oa_relief *relief, const struct oa_provider *provider)
{
    const struct oa_provider *refused = relief->refused->provider;
    if (provider == refused)
        return true;
    /* A GPU's memory is dear to get back, and of no use to the host. */
    if (provider->unreachable)
        return refused->unreachable;
    if (relief->cause == OA_LOCK_LIMIT)
        return provider->pinned || provider->keeps_regions;
    if (relief->cause == OA_OUT_OF_MEMORY && !refused->scarce)
        return true;
    /* Ordinary memory is in the way only of a cgroup's limit, or of its own node. */
    return relief->unlikely_too || (provider->scarce && !provider->pinned && !refused->unreachable);
}

static bool covers(const struct oa_provider *provider, const void *relief)
{
    return oa_relief_covers(relief, provider);
}

bool oa_pressure_relieve(struct oa_backend *backend, oa_status status, size_t size,
                         void (*empty_caches)(const struct oa_relief *relief))
{
    if (!oa_is_lack_of_memory(status))
        return false;
    int64_t time = now();
    bool is_futile = size >= atomic_load_explicit(&backend->futile_size, memory_order_relaxed) &&
                     time - atomic_load_explicit(&backend->relieved_at, memory_order_relaxed) <
                         FUTILE_NANOSECONDS;
    if (!is_futile) {
        atomic_store_explicit(&backend->futile_size, SIZE_MAX, memory_order_relaxed);
        atomic_store_explicit(&backend->relieved_at, time, memory_order_relaxed);
    }
    struct oa_relief relief = {backend, status, .unlikely_too = !is_futile};
    empty_caches(&relief);
    oa_page_heaps_purge_if(covers, &relief);
    return true;
}

/* ---- Remembering refusals ---- */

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

void oa_pressure_note_refusal(struct oa_backend *backend, oa_status status, size_t size,
                              enum oa_use use)
{
    if (size < atomic_load_explicit(&backend->futile_size, memory_order_relaxed))
        atomic_store_explicit(&backend->futile_size, size, memory_order_relaxed);
    if (use != OA_FOR_SLAB || !backend->provider->scarce)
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
