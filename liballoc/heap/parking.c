#include "heap/parking.h"

#include "heap/size_class.h"

enum {
    QUEUE_BITS = 6,
    FIT_BITS = 10,
    STEP_BITS = 3, /* a close fit is larger by at most one part in 2^STEP_BITS */
    LOOKS_PER_FIT = 16,
    QUEUES_PER_COLLECTION = 4,
    PARKS_PER_COLLECTION = 8
};

struct parked {
    struct oa_block block;
    struct oa_marker marker;
    uint64_t stream;
    bool has_failed;
    struct oa_list by_age; /* or among the spares, or on its way out */
    struct oa_list in_queue, by_fit;
};

/* Streams whose ids have the same hash share a queue, which only delays their blocks. The lock is
 * held while the driver is polled, but never while it is waited for. A child never takes either
 * lock, so they may be held across a fork. */
static struct {
    oa_mutex lock;
    uint64_t occupied; /* a bit for each queue that is not empty */
    unsigned next_queue, parks;
    struct oa_list by_age, queues[1 << QUEUE_BITS]; /* oldest first */
    struct oa_list fits[1 << FIT_BITS];             /* newest first */
    struct oa_list spares[OA_GPU_DRIVERS][OA_MAX_GPUS];
} lot = {.lock = OA_MUTEX_INITIALIZER};

/* Taken before the other, and held while blocks are neither in the lot nor back in the heap. So its
 * holder sees every block that a pool or an allocator is still owed. */
static oa_mutex releasing = OA_MUTEX_INITIALIZER;

/* Acquire and release: the lists are set up when it is seen. */
static atomic_bool is_used;

bool oa_parking_is_used(void)
{
    return atomic_load_explicit(&is_used, memory_order_acquire) && !oa_gpus_are_lost();
}

static void set_up(void)
{
    oa_list_init(&lot.by_age);
    for (size_t i = 0; i < OA_COUNT(lot.queues); i++)
        oa_list_init(&lot.queues[i]);
    for (size_t i = 0; i < OA_COUNT(lot.fits); i++)
        oa_list_init(&lot.fits[i]);
    for (size_t i = 0; i < (size_t)OA_GPU_DRIVERS * OA_MAX_GPUS; i++)
        oa_list_init(&lot.spares[i / OA_MAX_GPUS][i % OA_MAX_GPUS]);
    atomic_store_explicit(&is_used, true, memory_order_release);
}

static const struct oa_stream_operations *operations_of(const struct oa_gpu *gpu)
{
    return gpu->operations->streams;
}

/* ---- The lists, all under the lot's lock ---- */

static unsigned hash(uint64_t key, unsigned bits)
{
    return (unsigned)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

static unsigned step_of(size_t size)
{
    unsigned shift = oa_log2(size | 1 << STEP_BITS) - STEP_BITS;
    return (shift << STEP_BITS) + (unsigned)(size >> shift);
}

static struct oa_list *fits_of(uint64_t stream, uint64_t owner, unsigned step)
{
    return &lot.fits[(hash(stream ^ owner << 32, FIT_BITS) + step) % OA_COUNT(lot.fits)];
}

static void enter(struct parked *parked, void (*add)(struct oa_list *, struct oa_list *))
{
    unsigned queue = hash(parked->stream, QUEUE_BITS);
    add(&lot.by_age, &parked->by_age);
    add(&lot.queues[queue], &parked->in_queue);
    lot.occupied |= UINT64_C(1) << queue;
    oa_list_prepend(
        fits_of(parked->stream, parked->block.heap->account->owner, step_of(parked->block.size)),
        &parked->by_fit);
}

static void leave(struct parked *parked)
{
    unsigned queue = hash(parked->stream, QUEUE_BITS);
    oa_list_remove(&parked->by_age);
    oa_list_remove(&parked->in_queue);
    oa_list_remove(&parked->by_fit);
    lot.occupied &= ~((uint64_t)oa_list_is_empty(&lot.queues[queue]) << queue);
}

static struct oa_list *spares_for(const struct oa_marker *marker)
{
    return &lot.spares[marker->gpu->driver][marker->device];
}

/* ---- Records, each with its marker ---- */

static oa_status take_record(const struct oa_marker *marker, struct parked **parked,
                             struct oa_complaint *complaint)
{
    *parked = NULL;
    oa_lock(&lot.lock);
    if (!oa_parking_is_used())
        set_up();
    struct oa_list *spares = spares_for(marker);
    if (!oa_list_is_empty(spares)) {
        *parked = OA_ITEM(spares->next, struct parked, by_age);
        oa_list_remove(spares->next);
    }
    oa_unlock(&lot.lock);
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

static void keep_record(struct parked *parked)
{
    oa_lock(&lot.lock);
    oa_list_prepend(spares_for(&parked->marker), &parked->by_age);
    oa_unlock(&lot.lock);
}

static void destroy_record(struct parked *parked)
{
    OA_GIVE_UP("cannot destroy an event", operations_of(parked->marker.gpu)->destroy,
               &parked->marker);
    oa_metadata_free(parked);
}

/* ---- Back to the heap, all with `releasing` held ---- */

static void release(struct parked *parked)
{
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes the head for an item
    oa_block_set_live(&parked->block, true);
    oa_block_free(&parked->block, 0);
    keep_record(parked);
}

static void tell_failure(struct parked *parked, const struct oa_complaint *complaint)
{
    if (!parked->has_failed)
        oa_warn("%p is not reused, since its stream may not have finished with it: %s",
                (void *)parked->block.base, complaint->text);
    parked->has_failed = true;
}

static bool is_passed(struct parked *parked)
{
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
    oa_lock(&lot.lock);
    for (uint64_t left = lot.occupied; left != 0 && queue_count-- > 0;) {
        uint64_t ahead = left & UINT64_MAX << lot.next_queue;
        unsigned queue = (unsigned)__builtin_ctzl(ahead != 0 ? ahead : left);
        left &= ~(UINT64_C(1) << queue);
        lot.next_queue = (queue + 1) % OA_COUNT(lot.queues);
        OA_LIST_EACH (link, &lot.queues[queue]) {
            struct parked *parked = OA_ITEM(link, struct parked, in_queue);
            if (!is_passed(parked))
                break;
            leave(parked);
            oa_list_append(&passed, &parked->by_age);
        }
    }
    oa_unlock(&lot.lock);
    bool any = !oa_list_is_empty(&passed);
    OA_LIST_EACH (link, &passed)
        release(OA_ITEM(link, struct parked, by_age));
    return any;
}

typedef bool block_filter(const struct oa_heap *heap, const void *context);

/* Moves the oldest blocks that are WANTED out of the lot, until they have BYTES. */
static void choose(block_filter *wanted, const void *context, size_t bytes, struct oa_list *chosen)
{
    oa_lock(&lot.lock);
    OA_LIST_EACH (link, &lot.by_age) {
        struct parked *parked = OA_ITEM(link, struct parked, by_age);
        if (bytes == 0)
            break;
        if (!wanted(parked->block.heap, context))
            continue;
        leave(parked);
        oa_list_append(chosen, &parked->by_age);
        bytes -= oa_min(bytes, parked->block.size);
    }
    oa_unlock(&lot.lock);
}

/* Those that are left in CHOSEN go back to the head of the lot. */
static void put_back(struct oa_list *chosen)
{
    oa_lock(&lot.lock);
    while (!oa_list_is_empty(chosen)) {
        struct parked *parked = OA_ITEM(chosen->previous, struct parked, by_age);
        oa_list_remove(&parked->by_age);
        enter(parked, oa_list_prepend);
    }
    oa_unlock(&lot.lock);
}

/* Leaves in CHOSEN the blocks that the driver fails for. True if any was freed. */
static bool await(struct oa_list *chosen)
{
    bool any = false;
    OA_LIST_EACH (link, chosen) {
        struct parked *parked = OA_ITEM(link, struct parked, by_age);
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

static bool shares_pool(const struct oa_heap *heap, const void *other)
{
    return heap->account == ((const struct oa_heap *)other)->account;
}

static bool shares_memory(const struct oa_heap *heap, const void *other)
{
    const struct oa_provider *a = heap->source->provider;
    const struct oa_provider *b = ((const struct oa_heap *)other)->source->provider;
    return a == b || (a->gpu && a->gpu == b->gpu) || (a->pinned && b->pinned);
}

static bool holds_any(block_filter *wanted, const void *context)
{
    oa_lock(&lot.lock);
    const struct oa_list *link = lot.by_age.next;
    while (link != &lot.by_age &&
           !wanted(OA_ITEM(link, struct parked, by_age)->block.heap, context))
        link = link->next;
    oa_unlock(&lot.lock);
    return link != &lot.by_age;
}

bool oa_parking_relieve(const struct oa_heap *heap, size_t size, oa_status cause)
{
    block_filter *wanted = cause == OA_POOL_FULL ? shares_pool : shares_memory;
    struct oa_list chosen = OA_LIST_INITIALIZER(chosen);
    oa_lock(&releasing);
    bool any = holds_any(wanted, heap) && collect(OA_COUNT(lot.queues));
    if (!any) {
        choose(wanted, heap, size, &chosen);
        any = await(&chosen);
        put_back(&chosen);
    }
    oa_unlock(&releasing);
    return any;
}

static bool has_owner(const struct oa_heap *heap, const void *owner)
{
    return !owner || heap->account->owner == *(const uint64_t *)owner;
}

static bool drain(const uint64_t *owner)
{
    struct oa_list chosen = OA_LIST_INITIALIZER(chosen);
    oa_lock(&releasing);
    choose(has_owner, owner, SIZE_MAX, &chosen);
    await(&chosen);
    bool all = oa_list_is_empty(&chosen);
    put_back(&chosen);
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
    oa_lock(&lot.lock);
    for (size_t i = 0; i < (size_t)OA_GPU_DRIVERS * OA_MAX_GPUS; i++) {
        OA_LIST_EACH (link, &lot.spares[i / OA_MAX_GPUS][i % OA_MAX_GPUS]) {
            oa_list_remove(link);
            destroy_record(OA_ITEM(link, struct parked, by_age));
        }
    }
    oa_unlock(&lot.lock);
}

/* ---- In and out ---- */

/* *PARKED is NULL if the stream can have no marker. */
static oa_status mark(const struct oa_stream *stream, struct parked **parked,
                      struct oa_complaint *complaint)
{
    const struct oa_stream_operations *operations = operations_of(stream->gpu);
    struct oa_marker marker = {0};
    struct parked *record;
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
    /* Relaxed: it guards no data. */
    static atomic_bool has_warned;
    struct parked *parked;
    if (mark(stream, &parked, complaint) != OA_OK &&
        !atomic_exchange_explicit(&has_warned, true, memory_order_relaxed))
        oa_warn("a stream-ordered free has to wait for its stream (said only once): %s",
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
    oa_lock(&lot.lock);
    enter(parked, oa_list_append);
    bool is_due = ++lot.parks % PARKS_PER_COLLECTION == 0;
    oa_unlock(&lot.lock);
    if (is_due)
        oa_parking_collect();
    return OA_OK;
}

/* A block stays charged to its group of threads. */
static bool serves(const struct parked *parked, const struct oa_parked_request *request,
                   size_t most)
{
    const struct oa_block *block = &parked->block;
    const struct oa_heap *heap = block->heap;
    if (heap->source != request->source || heap->account->owner != request->owner ||
        oa_gap_to_alignment(block->base, request->alignment) != 0)
        return false;
    return block->size >= request->size && block->size <= most && heap->account->seat == 0 &&
           heap->account->team == 0;
}

/* A pool counts the bytes requested, so there the size must be the same. */
static struct parked *find(const struct oa_parked_request *request, uint64_t stream)
{
    size_t last_byte = (request->size - 1) | oa_alignment_mask(request->alignment);
    size_t room = last_byte < OA_SMALL_MAX
                      ? oa_class_size(oa_class_of(last_byte))
                      : oa_round_up(request->size, request->source->provider->page_size);
    size_t least = request->is_pooled ? request->size : room;
    size_t most = request->is_pooled ? least : least + (least >> STEP_BITS);
    for (unsigned step = step_of(least); step <= step_of(most); step++) {
        struct oa_list *fits = fits_of(stream, request->owner, step), *link = fits->next;
        for (int looks = 0; link != fits && looks < LOOKS_PER_FIT; link = link->next, looks++) {
            struct parked *parked = OA_ITEM(link, struct parked, by_fit);
            if (parked->stream == stream && serves(parked, request, most))
                return parked;
        }
    }
    return NULL;
}

bool oa_unpark(const struct oa_parked_request *request, const struct oa_stream *stream,
               struct oa_block *block)
{
    const struct oa_stream_operations *operations = operations_of(stream->gpu);
    struct oa_complaint complaint;
    if (!oa_parking_is_used())
        return false;
    oa_lock(&lot.lock);
    struct parked *parked = find(request, stream->id);
    if (parked && operations->follow &&
        operations->follow(stream, &parked->marker, &complaint) != OA_OK) {
        tell_failure(parked, &complaint);
        parked = NULL;
    }
    if (parked)
        leave(parked);
    oa_unlock(&lot.lock);
    if (!parked)
        return false;
    *block = parked->block;
    if (!block->tag)
        block->extent->requested = request->size;
    oa_block_set_live(block, true);
    if (operations->follow)
        destroy_record(parked);
    else
        keep_record(parked);
    return true;
}
