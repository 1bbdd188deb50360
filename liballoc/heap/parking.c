#include "heap/parking.h"

#include "heap/lot.h"
#include "heap/size_class.h"

enum { QUEUES_PER_COLLECTION = 4, PARKS_PER_COLLECTION = 8 };

/* Taken before the lot's lock, and held while blocks are neither in the lot nor back in the heap.
 * So its holder sees every block that a pool or an allocator is still owed. A forked child never
 * takes it, so it may be held across a fork. */
static oa_mutex releasing = OA_MUTEX_INITIALIZER;

bool oa_parking_is_used(void)
{
    return oa_lot_is_open() && !oa_gpus_are_lost();
}

static const struct oa_stream_operations *operations_of(const struct oa_gpu *gpu)
{
    return gpu->operations->streams;
}

/* ---- Records, each with its marker ---- */

static oa_status take_record(const struct oa_marker *marker, struct oa_parked **parked,
                             struct oa_complaint *complaint)
{
    *parked = oa_lot_take_spare(marker);
    if (*parked)
        return OA_OK;
    *parked = oa_metadata_alloc(0, sizeof **parked);
    if (!*parked) {
        oa_complain(complaint, OA_OUT_OF_MEMORY, "out of memory");
        return OA_OUT_OF_MEMORY;
    }
    (*parked)->marker = *marker;
    oa_status status = operations_of(marker->gpu)->create(&(*parked)->marker, complaint);
    if (status != OA_OK)
        oa_metadata_free(*parked);
    return status;
}

static void destroy_record(struct oa_parked *parked)
{
    OA_GIVE_UP("cannot destroy an event", operations_of(parked->marker.gpu)->destroy,
               &parked->marker);
    oa_metadata_free(parked);
}

/* ---- Back to the heap, all with `releasing` held ---- */

static void release(struct oa_parked *parked)
{
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes the head for an item
    oa_block_set_live(&parked->block, true);
    oa_block_free(&parked->block, 0);
    oa_lot_keep_spare(parked);
}

static void tell_failure(struct oa_parked *parked, const struct oa_complaint *complaint)
{
    if (!parked->has_failed)
        oa_warn("%p is not reused, since its stream may not have finished with it: %s",
                (void *)parked->block.base, complaint->text);
    parked->has_failed = true;
}

static bool is_passed(struct oa_parked *parked, const void *unused)
{
    (void)unused;
    struct oa_complaint complaint;
    bool passed = false;
    if (operations_of(parked->marker.gpu)->poll(&parked->marker, &passed, &complaint) != OA_OK)
        tell_failure(parked, &complaint);
    return passed;
}

/* True if any block was freed. */
static bool collect(unsigned queue_count)
{
    struct oa_list passed = OA_LIST_INITIALIZER(passed);
    oa_lot_take_heads(queue_count, is_passed, NULL, &passed);
    bool any = !oa_list_is_empty(&passed);
    OA_LIST_EACH (link, &passed)
        release(OA_ITEM(link, struct oa_parked, by_age));
    return any;
}

/* Leaves in CHOSEN the blocks that the driver fails for. True if any was freed. */
static bool await(struct oa_list *chosen)
{
    bool any = false;
    OA_LIST_EACH (link, chosen) {
        struct oa_parked *parked = OA_ITEM(link, struct oa_parked, by_age);
        struct oa_complaint complaint;
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes the head for an item
        if (operations_of(parked->marker.gpu)->wait(&parked->marker, &complaint) != OA_OK) {
            tell_failure(parked, &complaint);
            continue;
        }
        oa_list_remove(link);
        release(parked);
        any = true;
    }
    return any;
}

void oa_parking_collect(void)
{
    /* Whoever has the lock is doing the same, or waiting for a stream. */
    if (!oa_parking_is_used() || !oa_try_lock(&releasing))
        return;
    collect(QUEUES_PER_COLLECTION);
    oa_unlock(&releasing);
}

static bool shares_pool(struct oa_parked *parked, const void *other)
{
    return parked->block.heap->account == ((const struct oa_heap *)other)->account;
}

static bool shares_memory(struct oa_parked *parked, const void *other)
{
    const struct oa_provider *a = parked->block.heap->source->provider;
    const struct oa_provider *b = ((const struct oa_heap *)other)->source->provider;
    return a == b || (a->gpu && a->gpu == b->gpu) || (a->pinned && b->pinned);
}

bool oa_parking_relieve(const struct oa_heap *heap, size_t size, oa_status cause)
{
    oa_parked_test *wanted = cause == OA_POOL_FULL ? shares_pool : shares_memory;
    struct oa_list chosen = OA_LIST_INITIALIZER(chosen);
    oa_lock(&releasing);
    bool any = oa_lot_holds_any(wanted, heap) && collect(OA_LOT_QUEUES);
    if (!any) {
        oa_lot_take_oldest(size, wanted, heap, &chosen);
        any = await(&chosen);
        oa_lot_put_back(&chosen);
    }
    oa_unlock(&releasing);
    return any;
}

static bool has_owner(struct oa_parked *parked, const void *owner)
{
    return !owner || parked->block.heap->account->owner == *(const uint64_t *)owner;
}

static bool drain(const uint64_t *owner)
{
    struct oa_list chosen = OA_LIST_INITIALIZER(chosen);
    oa_lock(&releasing);
    oa_lot_take_oldest(SIZE_MAX, has_owner, owner, &chosen);
    await(&chosen);
    bool all = oa_list_is_empty(&chosen);
    oa_lot_put_back(&chosen);
    oa_unlock(&releasing);
    return all;
}

bool oa_parking_drain(uint64_t owner)
{
    return !oa_parking_is_used() || drain(&owner);
}

void oa_parking_trim(void)
{
    if (!oa_parking_is_used())
        return;
    drain(NULL);
    struct oa_list spares = OA_LIST_INITIALIZER(spares);
    oa_lot_take_spares(&spares);
    OA_LIST_EACH (link, &spares)
        destroy_record(OA_ITEM(link, struct oa_parked, by_age));
}

/* ---- In and out ---- */

/* *PARKED is NULL if the stream can have no marker. */
static oa_status mark(const struct oa_stream *stream, struct oa_parked **parked,
                      struct oa_complaint *complaint)
{
    const struct oa_stream_operations *operations = operations_of(stream->gpu);
    struct oa_marker marker = {0};
    struct oa_parked *record;
    *parked = NULL;
    oa_status status = operations->locate(stream, &marker, complaint);
    if (status != OA_OK || marker.device == OA_NO_MARKERS)
        return status;
    status = take_record(&marker, &record, complaint);
    if (status != OA_OK)
        return status;
    status = operations->record(&record->marker, stream, complaint);
    if (status == OA_OK)
        *parked = record;
    else
        destroy_record(record);
    return status;
}

static oa_status refuse_second_free(struct oa_complaint *complaint)
{
    return oa_complain(complaint, OA_BAD_POINTER, "another thread has just freed it (double free)");
}

oa_status oa_park(const struct oa_block *block, const struct oa_stream *stream,
                  struct oa_complaint *complaint)
{
    struct oa_parked *parked;
    if (mark(stream, &parked, complaint) != OA_OK)
        OA_WARN_ONCE("a stream-ordered free has to wait for its stream (said only once): %s",
                     complaint->text);
    if (!parked) {
        oa_status status = operations_of(stream->gpu)->drain(stream, complaint);
        return status != OA_OK || oa_block_free(block, 0) ? status : refuse_second_free(complaint);
    }
    if (!oa_block_set_live(block, false)) {
        destroy_record(parked);
        return refuse_second_free(complaint);
    }
    parked->block = *block;
    parked->stream = stream->id;
    parked->has_failed = false;
    if (oa_lot_enter(parked) % PARKS_PER_COLLECTION == 0)
        oa_parking_collect();
    return OA_OK;
}

struct claim {
    const struct oa_parked_request *request;
    const struct oa_stream *stream;
};

/* A block stays charged to its group of threads. If it serves, the stream is made to follow it. */
static bool try_claim(struct oa_parked *parked, const void *context)
{
    const struct claim *claim = context;
    const struct oa_stream_operations *operations = operations_of(claim->stream->gpu);
    const struct oa_heap *heap = parked->block.heap;
    struct oa_complaint complaint;
    if (heap->source != claim->request->source || heap->account->seat != 0 ||
        heap->account->team != 0 ||
        oa_gap_to_alignment(parked->block.base, claim->request->alignment) != 0)
        return false;
    if (!operations->follow ||
        operations->follow(claim->stream, &parked->marker, &complaint) == OA_OK)
        return true;
    tell_failure(parked, &complaint);
    return false;
}

/* A pool counts the bytes requested, so there the size must be the same. */
static struct oa_fit fit_of(const struct oa_parked_request *request, uint64_t stream)
{
    if (request->is_pooled)
        return (struct oa_fit){stream, request->owner, request->size, request->size};
    size_t last_byte = (request->size - 1) | oa_alignment_mask(request->alignment);
    size_t room = last_byte < OA_SMALL_MAX
                      ? oa_class_size(oa_class_of(last_byte))
                      : oa_round_up(request->size, request->source->provider->page_size);
    return (struct oa_fit){stream, request->owner, room, room + (room >> OA_LOT_STEP_BITS)};
}

bool oa_unpark(const struct oa_parked_request *request, const struct oa_stream *stream,
               struct oa_block *block)
{
    if (!oa_parking_is_used())
        return false;
    struct oa_fit fit = fit_of(request, stream->id);
    struct oa_parked *parked = oa_lot_take_fit(&fit, try_claim, &(struct claim){request, stream});
    if (!parked)
        return false;
    *block = parked->block;
    if (!block->tag)
        block->extent->requested = request->size;
    oa_block_set_live(block, true);
    if (operations_of(stream->gpu)->follow)
        destroy_record(parked);
    else
        oa_lot_keep_spare(parked);
    return true;
}
