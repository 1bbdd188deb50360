#include "allocator/backends.h"

#include <sys/mman.h>

#include "base/settings.h"
#include "gpu/provider.h"
#include "gpu/registration.h"
#include "provider/per_region.h"

/* A backend with the storage of its provider. */
struct record {
    struct oa_backend backend;
    struct oa_list link;

    /* Relaxed: a request that races with the change is served as if it had come before. */
    _Atomic oa_status status;

    union {
        struct {
            struct oa_host_provider host;
            struct oa_per_region_provider per_region;
            enum oa_provider_choice choice;
            enum oa_memkind kind;
            bool suits_gpus; /* it was opened while one was in use */
            bool is_shared_with_child;
        };
        struct oa_gpu_provider gpu;
    };
};

static oa_mutex lock = OA_MUTEX(OA_RANK_BACKENDS);
static struct oa_list shared = OA_LIST_INITIALIZER(shared), own = OA_LIST_INITIALIZER(own);

/* Stored with release and loaded with acquire, so that a record is complete when it is seen. */
static _Atomic(struct record *) of_gpus[OA_GPU_SPACES];

static struct record *record_at(struct oa_list *link)
{
    return OA_ITEM(link, struct record, link);
}

/* ---- Shared backends ---- */

static oa_status open_pages(struct record *record)
{
    struct oa_provider **provider = &record->backend.provider;
    oa_status status = oa_provider_open(record->choice, record->kind, &record->host, provider);
    if (status != OA_OK || !record->host.policy.pinned)
        return status;
    record->suits_gpus = oa_registration_is_wanted();
    if (record->suits_gpus)
        *provider = oa_per_region_wrap(&record->per_region, *provider);
    oa_registration_follow(*provider);
    return OA_OK;
}

static oa_status find_or_open(enum oa_provider_choice choice, enum oa_memkind kind,
                              const struct oa_page_policy *policy, struct oa_backend **backend)
{
    OA_LIST_EACH (link, &shared) {
        struct record *record = record_at(link);
        *backend = &record->backend;
        if (record->choice == choice && record->kind == kind &&
            oa_page_policies_equal(&record->host.policy, policy))
            return OA_OK;
    }
    struct record *record = oa_metadata_alloc(0, sizeof *record);
    if (!record)
        return OA_OUT_OF_MEMORY;
    record->choice = choice;
    record->kind = kind;
    record->host.policy = *policy;
    *backend = &record->backend;
    oa_status status = open_pages(record);
    if (status == OA_OK)
        oa_list_append(&shared, &record->link);
    else
        oa_metadata_free(record);
    return status;
}

oa_status oa_backend_of_pages(enum oa_provider_choice choice, enum oa_memkind kind,
                              const struct oa_page_policy *policy, struct oa_backend **backend)
{
    oa_lock(&lock);
    oa_status status = find_or_open(choice, kind, policy, backend);
    oa_unlock(&lock);
    return status;
}

struct oa_backend *oa_backend_of_gpu(oa_space space)
{
    _Atomic(struct record *) *slot = &of_gpus[space - OA_FIRST_GPU_SPACE];
    struct record *found = atomic_load_explicit(slot, memory_order_acquire);
    struct record *made = found ? NULL : oa_metadata_alloc(0, sizeof *made);
    if (!made)
        return found ? &found->backend : NULL;
    enum oa_gpu_memory memory;
    struct oa_gpu *gpu = oa_gpu_of_space(space, &memory);
    oa_gpu_provider_open(&made->gpu, gpu, memory);
    made->backend.provider = &made->gpu.base;
    oa_setting_size(OA_SETTING_GPU_RETAIN, &made->gpu.base.retain_limit);
    if (atomic_compare_exchange_strong_explicit(slot, &found, made, memory_order_acq_rel,
                                                memory_order_acquire))
        return &made->backend;
    oa_metadata_free(made);
    return &found->backend;
}

bool oa_gpu_backend_exists(oa_space space)
{
    return atomic_load_explicit(&of_gpus[space - OA_FIRST_GPU_SPACE], memory_order_acquire) != NULL;
}

size_t oa_gpu_space_reserved(oa_space space)
{
    oa_space index = space - OA_FIRST_GPU_SPACE;
    struct record *record =
        index < OA_GPU_SPACES ? atomic_load_explicit(&of_gpus[index], memory_order_acquire) : NULL;
    return record ? atomic_load_explicit(&record->gpu.reserved, memory_order_relaxed) : 0;
}

/* ---- Files and buffers ---- */

static void close_provider(struct oa_provider *provider)
{
    if (provider->operations->close)
        provider->operations->close(provider);
}

struct oa_backend *oa_backend_create(const struct oa_host_provider *provider, bool is_shared)
{
    struct record *record = oa_metadata_alloc(0, sizeof *record);
    if (!record) {
        struct oa_host_provider unused = *provider;
        close_provider(&unused.base);
        return NULL;
    }
    record->host = *provider;
    record->backend.provider = &record->host.base;
    record->is_shared_with_child = is_shared;
    if (provider->policy.pinned)
        oa_registration_follow(&record->host.base);
    oa_lock(&lock);
    oa_list_append(&own, &record->link);
    oa_unlock(&lock);
    return &record->backend;
}

void oa_backend_destroy(struct oa_backend *backend)
{
    struct record *record = OA_ITEM(backend, struct record, backend);
    oa_lock(&lock);
    oa_list_remove(&record->link);
    oa_unlock(&lock);
    oa_backend_finish(backend);
    close_provider(backend->provider);
    oa_metadata_free(record);
}

bool oa_backends_use_buffer(const char *base, size_t size)
{
    bool used = false;
    oa_lock(&lock);
    OA_LIST_EACH (link, &own) {
        const struct oa_host_provider *other = &record_at(link)->host;
        used |= other->buffer && (uintptr_t)other->buffer < (uintptr_t)base + size &&
                (uintptr_t)base < (uintptr_t)other->buffer + other->base.region_size;
    }
    oa_unlock(&lock);
    return used;
}

/* ---- Retiring ---- */

oa_status oa_backend_status(const struct oa_backend *backend)
{
    return atomic_load_explicit(&((const struct record *)backend)->status, memory_order_relaxed);
}

static void retire(struct record *record, oa_status status)
{
    atomic_store_explicit(&record->status, status, memory_order_relaxed);
}

static bool retire_shared(bool (*is_outdated)(const struct record *record))
{
    bool any = false;
    OA_LIST_EACH (link, &shared) {
        if (is_outdated(record_at(link))) {
            retire(record_at(link), OA_UNAVAILABLE);
            oa_list_remove(link);
            any = true;
        }
    }
    return any;
}

static bool is_pinned_by_block(const struct record *record)
{
    return record->host.policy.pinned && !record->suits_gpus;
}

bool oa_backends_renew_pinned(void)
{
    oa_lock(&lock);
    bool any = retire_shared(is_pinned_by_block);
    oa_unlock(&lock);
    return any;
}

static bool is_demanded(const struct record *record)
{
    return record->host.policy.pinned || record->host.base.resident;
}

void oa_backends_after_fork(void)
{
    retire_shared(is_demanded);
    OA_LIST_EACH (link, &own) {
        struct record *record = record_at(link);
        if (record->is_shared_with_child)
            retire(record, OA_UNAVAILABLE);
        else if (record->host.policy.pinned &&
                 mlock(record->host.buffer, record->host.base.region_size) != 0)
            retire(record, OA_LOCK_LIMIT);
    }
}

void oa_backends_each_lock(oa_lock_action *action)
{
    action(&lock);
}
