#include "gpu/stream_cache.h"

#include "gpu/open.h"
#include "gpu/pending.h"
#include "gpu/provider.h"
#include "heap/size_class.h"

enum { QUEUES_PER_COLLECTION = 4, FREES_PER_COLLECTION = 8 };
enum { MOST_WAITING = 64, WAITING_PART = 512 };

/* Taken before the lists' lock, and held while blocks are neither in the lists nor back in the
 * heap. So its holder sees every block that a pool or an allocator is still owed. A forked child
 * never takes it, so it may be held across a fork. */
static oa_mutex releasing = OA_MUTEX(OA_RANK_STREAM_CACHE);

bool oa_stream_cache_is_used(void)
{
    return oa_pending_is_open() && !oa_gpus_are_lost();
}

static const struct oa_stream_operations *operations_of(const struct oa_gpu *gpu)
{
    return gpu->operations->streams;
}

/* ---- Records, each with its event ---- */

static oa_status take_record(const struct oa_event *event, struct oa_pending **pending,
                             struct oa_complaint *complaint)
{
    *pending = oa_pending_take_spare(event);
    if (*pending)
        return OA_OK;
    *pending = oa_metadata_alloc(0, sizeof **pending);
    if (!*pending) {
        oa_complain(complaint, OA_OUT_OF_MEMORY, "out of memory");
        return OA_OUT_OF_MEMORY;
    }
    (*pending)->event = *event;
    oa_status status = operations_of(event->gpu)->create(&(*pending)->event, complaint);
    if (status != OA_OK)
        oa_metadata_free(*pending);
    return status;
}

static void destroy_record(struct oa_pending *pending)
{
    OA_GIVE_UP("cannot destroy an event", operations_of(pending->event.gpu)->destroy,
               &pending->event);
    oa_metadata_free(pending);
}

/* ---- Back to the heap, all with `releasing` held ---- */

static void release(struct oa_pending *pending)
{
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes the head for an item
    oa_block_set_live(&pending->block, true);
    oa_block_free(&pending->block, 0);
    oa_pending_keep_spare(pending);
}

static void tell_failure(struct oa_pending *pending, const struct oa_complaint *complaint)
{
    if (!pending->has_failed)
        oa_warn("%p is not reused, since its stream may not have finished with it: %s",
                (void *)pending->block.base, complaint->text);
    pending->has_failed = true;
}

static bool is_passed(struct oa_pending *pending, const void *unused)
{
    (void)unused;
    struct oa_complaint complaint;
    bool passed = false;
    if (operations_of(pending->event.gpu)->poll(&pending->event, &passed, &complaint) != OA_OK)
        tell_failure(pending, &complaint);
    return passed;
}

/* A poll costs as much as the rest of a pair. A stream can have its own blocks of device memory
 * without one, so they may stay pending while they are a small part of that memory. */
static bool can_wait(const struct oa_stream *stream, const struct oa_backend *backend)
{
    if (!backend || !backend->provider->unreachable)
        return false;
    /* Relaxed: it only steers. */
    size_t reserved = atomic_load_explicit(
        &((const struct oa_gpu_provider *)backend->provider)->reserved, memory_order_relaxed);
    return oa_pending_are_few(stream->id, MOST_WAITING, reserved / WAITING_PART);
}

/* True if any block was freed. */
static bool collect(unsigned queue_count)
{
    struct oa_list passed = OA_LIST_INITIALIZER(passed);
    oa_pending_take_heads(queue_count, is_passed, NULL, &passed);
    bool any = !oa_list_is_empty(&passed);
    OA_LIST_EACH (link, &passed)
        release(OA_ITEM(link, struct oa_pending, by_age));
    return any;
}

/* Leaves in CHOSEN the blocks that the driver fails for. True if any was freed. */
static bool await(struct oa_list *chosen)
{
    bool any = false;
    OA_LIST_EACH (link, chosen) {
        struct oa_pending *pending = OA_ITEM(link, struct oa_pending, by_age);
        struct oa_complaint complaint;
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes the head for an item
        if (operations_of(pending->event.gpu)->wait(&pending->event, &complaint) != OA_OK) {
            tell_failure(pending, &complaint);
            continue;
        }
        oa_list_remove(link);
        release(pending);
        any = true;
    }
    return any;
}

static void collect_some(void)
{
    /* Whoever has the lock is doing the same, or waiting for a stream. */
    if (!oa_stream_cache_is_used() || !oa_try_lock(&releasing))
        return;
    collect(QUEUES_PER_COLLECTION);
    oa_unlock(&releasing);
}

void oa_stream_cache_collect_for(const struct oa_stream *stream, const struct oa_backend *backend)
{
    if (oa_stream_cache_is_used() && !can_wait(stream, backend))
        collect_some();
}

static bool shares_pool(struct oa_pending *pending, const void *other)
{
    return pending->block.heap->pool == ((const struct oa_heap *)other)->pool;
}

static bool shares_memory(struct oa_pending *pending, const void *other)
{
    const struct oa_provider *a = pending->block.heap->backend->provider;
    const struct oa_provider *b = ((const struct oa_heap *)other)->backend->provider;
    return a == b || (a->gpu && a->gpu == b->gpu) || (a->pinned && b->pinned);
}

bool oa_stream_cache_relieve(const struct oa_heap *heap, size_t size, oa_status cause)
{
    oa_pending_test *wanted = cause == OA_POOL_FULL ? shares_pool : shares_memory;
    struct oa_list chosen = OA_LIST_INITIALIZER(chosen);
    oa_lock(&releasing);
    bool any = oa_pending_holds_any(wanted, heap) && collect(OA_PENDING_QUEUES);
    if (!any) {
        oa_pending_take_oldest(size, wanted, heap, &chosen);
        any = await(&chosen);
        oa_pending_put_back(&chosen);
    }
    oa_unlock(&releasing);
    return any;
}

static bool has_owner(struct oa_pending *pending, const void *owner)
{
    return !owner || pending->block.heap->pool->owner == *(const uint64_t *)owner;
}

static bool drain(const uint64_t *owner)
{
    struct oa_list chosen = OA_LIST_INITIALIZER(chosen);
    oa_lock(&releasing);
    oa_pending_take_oldest(SIZE_MAX, has_owner, owner, &chosen);
    await(&chosen);
    bool all = oa_list_is_empty(&chosen);
    oa_pending_put_back(&chosen);
    oa_unlock(&releasing);
    return all;
}

bool oa_stream_cache_drain(uint64_t owner)
{
    return !oa_stream_cache_is_used() || drain(&owner);
}

void oa_stream_cache_trim(void)
{
    if (!oa_stream_cache_is_used())
        return;
    drain(NULL);
    struct oa_list spares = OA_LIST_INITIALIZER(spares);
    oa_pending_take_spares(&spares);
    OA_LIST_EACH (link, &spares)
        destroy_record(OA_ITEM(link, struct oa_pending, by_age));
}

/* ---- In and out ---- */

/* *PENDING is NULL if the stream can have no event. */
static oa_status mark(const struct oa_stream *stream, struct oa_pending **pending,
                      struct oa_complaint *complaint)
{
    const struct oa_stream_operations *operations = operations_of(stream->gpu);
    struct oa_event event = {0};
    struct oa_pending *record;
    *pending = NULL;
    oa_status status = operations->locate(stream, &event, complaint);
    if (status != OA_OK || event.device == OA_NO_EVENTS)
        return status;
    status = take_record(&event, &record, complaint);
    if (status != OA_OK)
        return status;
    /* Where an id may stand for two streams, an event says nothing of the blocks before it. */
    record->covers = operations->follow ? 0 : oa_pending_entered();
    status = operations->record(&record->event, stream, complaint);
    if (status == OA_OK)
        *pending = record;
    else
        destroy_record(record);
    return status;
}

static oa_status refuse_second_free(struct oa_complaint *complaint)
{
    return oa_complain(complaint, OA_BAD_POINTER, "another thread has just freed it (double free)");
}

oa_status oa_stream_cache_put(const struct oa_block *block, const struct oa_stream *stream,
                              struct oa_complaint *complaint)
{
    struct oa_pending *pending;
    if (mark(stream, &pending, complaint) != OA_OK)
        OA_WARN_ONCE("a stream-ordered free has to wait for its stream (said only once): %s",
                     complaint->text);
    if (!pending) {
        oa_status status = operations_of(stream->gpu)->drain(stream, complaint);
        return status != OA_OK || oa_block_free(block, 0) ? status : refuse_second_free(complaint);
    }
    if (!oa_block_set_live(block, false)) {
        destroy_record(pending);
        return refuse_second_free(complaint);
    }
    const struct oa_backend *backend = block->heap->backend;
    pending->block = *block;
    pending->stream = stream->id;
    pending->has_failed = false;
    if (oa_pending_enter(pending) % FREES_PER_COLLECTION == 0)
        oa_stream_cache_collect_for(stream, backend);
    return OA_OK;
}

struct claim {
    const struct oa_stream_request *request;
    const struct oa_stream *stream;
};

/* A block stays charged to its group of threads. If it serves, the stream is made to follow it. */
static bool try_claim(struct oa_pending *pending, const void *context)
{
    const struct claim *claim = context;
    const struct oa_stream_operations *operations = operations_of(claim->stream->gpu);
    const struct oa_heap *heap = pending->block.heap;
    struct oa_complaint complaint;
    if (heap->backend != claim->request->backend || heap->pool->seat != 0 ||
        heap->pool->team != 0 ||
        oa_gap_to_alignment(pending->block.base, claim->request->alignment) != 0)
        return false;
    if (!operations->follow ||
        operations->follow(claim->stream, &pending->event, &complaint) == OA_OK)
        return true;
    tell_failure(pending, &complaint);
    return false;
}

/* A pool counts the bytes requested, so there the size must be the same. */
static struct oa_fit fit_of(const struct oa_stream_request *request, uint64_t stream)
{
    if (request->is_pooled)
        return (struct oa_fit){stream, request->owner, request->size, request->size};
    unsigned size_class = oa_class_for(request->size, request->alignment, 0);
    size_t room = size_class != OA_NO_CLASS
                      ? oa_class_size(size_class)
                      : oa_round_up(request->size, request->backend->provider->page_size);
    return (struct oa_fit){stream, request->owner, room, room + (room >> OA_PENDING_STEP_BITS)};
}

bool oa_stream_cache_take(const struct oa_stream_request *request, const struct oa_stream *stream,
                          struct oa_block *block)
{
    if (!oa_stream_cache_is_used())
        return false;
    struct oa_fit fit = fit_of(request, stream->id);
    struct oa_pending *pending =
        oa_pending_take_fit(&fit, try_claim, &(struct claim){request, stream});
    if (!pending)
        return false;
    *block = pending->block;
    if (!oa_block_is_in_slab(block))
        block->extent->requested = request->size;
    oa_block_set_live(block, true);
    if (oa_block_is_in_slab(block))
        oa_info_set_size(block->info, request->size);
    if (operations_of(stream->gpu)->follow)
        destroy_record(pending);
    else
        oa_pending_keep_spare(pending);
    return true;
}
