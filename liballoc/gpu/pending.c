#include "gpu/pending.h"

enum { FIT_BITS = 10, LOOKS_PER_FIT = 16 };

static struct {
    oa_mutex lock;
    uint64_t occupied; /* a bit for each queue that is not empty */
    unsigned next_queue;
    size_t count, bytes;
    _Atomic uint64_t
        entered; /* Acquire and release: an entered block's event was recorded before */
    struct oa_list by_age, queues[OA_PENDING_QUEUES]; /* oldest first */
    struct oa_list fits[1 << FIT_BITS];               /* newest first */
    struct oa_list spares[OA_GPU_DRIVERS * OA_MAX_GPUS];
} lists = {.lock = OA_MUTEX(OA_RANK_PENDING_BLOCKS)};

/* Acquire and release: the lists are set up when it is seen. */
static atomic_bool is_open;

bool oa_pending_is_open(void)
{
    return atomic_load_explicit(&is_open, memory_order_acquire);
}

static void set_up(void)
{
    oa_list_init(&lists.by_age);
    for (size_t i = 0; i < OA_COUNT(lists.queues); i++)
        oa_list_init(&lists.queues[i]);
    for (size_t i = 0; i < OA_COUNT(lists.fits); i++)
        oa_list_init(&lists.fits[i]);
    for (size_t i = 0; i < OA_COUNT(lists.spares); i++)
        oa_list_init(&lists.spares[i]);
    atomic_store_explicit(&is_open, true, memory_order_release);
}

/* ---- Spare records ---- */

static struct oa_list *spares_for(const struct oa_event *event)
{
    return &lists.spares[(size_t)event->gpu->driver * OA_MAX_GPUS + event->device];
}

struct oa_pending *oa_pending_take_spare(const struct oa_event *event)
{
    struct oa_pending *pending = NULL;
    oa_lock(&lists.lock);
    if (!oa_pending_is_open())
        set_up();
    struct oa_list *spares = spares_for(event);
    if (!oa_list_is_empty(spares)) {
        pending = OA_ITEM(spares->next, struct oa_pending, by_age);
        oa_list_remove(spares->next);
    }
    oa_unlock(&lists.lock);
    return pending;
}

void oa_pending_keep_spare(struct oa_pending *pending)
{
    oa_lock(&lists.lock);
    oa_list_prepend(spares_for(&pending->event), &pending->by_age);
    oa_unlock(&lists.lock);
}

void oa_pending_take_spares(struct oa_list *taken)
{
    oa_lock(&lists.lock);
    for (size_t i = 0; i < OA_COUNT(lists.spares); i++) {
        OA_LIST_EACH (link, &lists.spares[i]) {
            oa_list_remove(link);
            oa_list_append(taken, link);
        }
    }
    oa_unlock(&lists.lock);
}

/* ---- Blocks ---- */

static unsigned hash(uint64_t key, unsigned bits)
{
    return (unsigned)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

static unsigned step_of(size_t size)
{
    unsigned shift = oa_log2(size | 1 << OA_PENDING_STEP_BITS) - OA_PENDING_STEP_BITS;
    return (shift << OA_PENDING_STEP_BITS) + (unsigned)(size >> shift);
}

static uint64_t owner_of(const struct oa_pending *pending)
{
    return pending->block.heap->pool->owner;
}

static struct oa_list *fits_of(uint64_t stream, uint64_t owner, unsigned step)
{
    return &lists.fits[(hash(stream ^ owner << 32, FIT_BITS) + step) % OA_COUNT(lists.fits)];
}

static void enter(struct oa_pending *pending, void (*add)(struct oa_list *, struct oa_list *))
{
    unsigned queue = hash(pending->stream, OA_PENDING_QUEUE_BITS);
    add(&lists.by_age, &pending->by_age);
    add(&lists.queues[queue], &pending->in_queue);
    lists.count++;
    lists.bytes += pending->block.size;
    lists.occupied |= UINT64_C(1) << queue;
    oa_list_prepend(fits_of(pending->stream, owner_of(pending), step_of(pending->block.size)),
                    &pending->by_fit);
}

static void leave(struct oa_pending *pending)
{
    unsigned queue = hash(pending->stream, OA_PENDING_QUEUE_BITS);
    oa_list_remove(&pending->by_age);
    oa_list_remove(&pending->in_queue);
    oa_list_remove(&pending->by_fit);
    lists.count--;
    lists.bytes -= pending->block.size;
    lists.occupied &= ~((uint64_t)oa_list_is_empty(&lists.queues[queue]) << queue);
}

uint64_t oa_pending_entered(void)
{
    return atomic_load_explicit(&lists.entered, memory_order_acquire);
}

uint64_t oa_pending_enter(struct oa_pending *pending)
{
    oa_lock(&lists.lock);
    enter(pending, oa_list_append);
    uint64_t number = pending->number = oa_pending_entered() + 1;
    atomic_store_explicit(&lists.entered, number, memory_order_release);
    oa_unlock(&lists.lock);
    return number;
}

bool oa_pending_are_few(uint64_t stream, size_t count, size_t bytes)
{
    uint64_t others = ~(UINT64_C(1) << hash(stream, OA_PENDING_QUEUE_BITS));
    oa_lock(&lists.lock);
    bool are_few = !(lists.occupied & others) && lists.count < count && lists.bytes < bytes;
    oa_unlock(&lists.lock);
    return are_few;
}

bool oa_pending_holds_any(oa_pending_test *test, const void *context)
{
    oa_lock(&lists.lock);
    struct oa_list *link = lists.by_age.next;
    while (link != &lists.by_age && !test(OA_ITEM(link, struct oa_pending, by_age), context))
        link = link->next;
    oa_unlock(&lists.lock);
    return link != &lists.by_age;
}

static void take_head(struct oa_list *queue, oa_pending_test *test, const void *context,
                      struct oa_list *taken)
{
    struct oa_pending *newest = OA_ITEM(queue->previous, struct oa_pending, in_queue);
    bool is_first = true, newest_passes = false;
    OA_LIST_EACH (link, queue) {
        struct oa_pending *pending = OA_ITEM(link, struct oa_pending, in_queue);
        bool is_covered = pending == newest ||
                          (pending->stream == newest->stream && pending->number <= newest->covers);
        if (!(newest_passes && is_covered) && !test(pending, context))
            return;
        if (is_first && pending != newest && newest->covers > 0)
            newest_passes = test(newest, context);
        is_first = false;
        leave(pending);
        oa_list_append(taken, &pending->by_age);
    }
}

void oa_pending_take_heads(unsigned count, oa_pending_test *test, const void *context,
                           struct oa_list *taken)
{
    oa_lock(&lists.lock);
    for (uint64_t left = lists.occupied; left != 0 && count-- > 0;) {
        uint64_t ahead = left & UINT64_MAX << lists.next_queue;
        unsigned queue = (unsigned)__builtin_ctzl(ahead != 0 ? ahead : left);
        left &= ~(UINT64_C(1) << queue);
        lists.next_queue = (queue + 1) % OA_PENDING_QUEUES;
        take_head(&lists.queues[queue], test, context, taken);
    }
    oa_unlock(&lists.lock);
}

void oa_pending_take_oldest(size_t bytes, oa_pending_test *test, const void *context,
                            struct oa_list *taken)
{
    oa_lock(&lists.lock);
    OA_LIST_EACH (link, &lists.by_age) {
        struct oa_pending *pending = OA_ITEM(link, struct oa_pending, by_age);
        if (bytes == 0)
            break;
        if (!test(pending, context))
            continue;
        leave(pending);
        oa_list_append(taken, &pending->by_age);
        bytes -= oa_min(bytes, pending->block.size);
    }
    oa_unlock(&lists.lock);
}

void oa_pending_put_back(struct oa_list *taken)
{
    oa_lock(&lists.lock);
    while (!oa_list_is_empty(taken)) {
        struct oa_pending *pending = OA_ITEM(taken->previous, struct oa_pending, by_age);
        oa_list_remove(&pending->by_age);
        enter(pending, oa_list_prepend);
    }
    oa_unlock(&lists.lock);
}

static struct oa_pending *find(const struct oa_fit *fit, oa_pending_test *test, const void *context)
{
    for (unsigned step = step_of(fit->least); step <= step_of(fit->most); step++) {
        struct oa_list *fits = fits_of(fit->stream, fit->owner, step), *link = fits->next;
        for (int looks = 0; link != fits && looks < LOOKS_PER_FIT; link = link->next, looks++) {
            struct oa_pending *pending = OA_ITEM(link, struct oa_pending, by_fit);
            if (pending->stream == fit->stream && pending->block.size >= fit->least &&
                pending->block.size <= fit->most && owner_of(pending) == fit->owner &&
                test(pending, context))
                return pending;
        }
    }
    return NULL;
}

struct oa_pending *oa_pending_take_fit(const struct oa_fit *fit, oa_pending_test *test,
                                       const void *context)
{
    oa_lock(&lists.lock);
    struct oa_pending *pending = find(fit, test, context);
    if (pending)
        leave(pending);
    oa_unlock(&lists.lock);
    return pending;
}
