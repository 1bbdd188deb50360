#include "heap/lot.h"

enum { FIT_BITS = 10, LOOKS_PER_FIT = 16 };

static struct {
    oa_mutex lock;
    uint64_t occupied; /* a bit for each queue that is not empty */
    unsigned next_queue, entered;
    struct oa_list by_age, queues[OA_LOT_QUEUES]; /* oldest first */
    struct oa_list fits[1 << FIT_BITS];           /* newest first */
    struct oa_list spares[OA_GPU_DRIVERS * OA_MAX_GPUS];
} lot = {.lock = OA_MUTEX_INITIALIZER};

/* Acquire and release: the lists are set up when it is seen. */
static atomic_bool is_open;

bool oa_lot_is_open(void)
{
    return atomic_load_explicit(&is_open, memory_order_acquire);
}

static void set_up(void)
{
    oa_list_init(&lot.by_age);
    for (size_t i = 0; i < OA_COUNT(lot.queues); i++)
        oa_list_init(&lot.queues[i]);
    for (size_t i = 0; i < OA_COUNT(lot.fits); i++)
        oa_list_init(&lot.fits[i]);
    for (size_t i = 0; i < OA_COUNT(lot.spares); i++)
        oa_list_init(&lot.spares[i]);
    atomic_store_explicit(&is_open, true, memory_order_release);
}

/* ---- Spare records ---- */

static struct oa_list *spares_for(const struct oa_marker *marker)
{
    return &lot.spares[(size_t)marker->gpu->driver * OA_MAX_GPUS + marker->device];
}

struct oa_parked *oa_lot_take_spare(const struct oa_marker *marker)
{
    struct oa_parked *parked = NULL;
    oa_lock(&lot.lock);
    if (!oa_lot_is_open())
        set_up();
    struct oa_list *spares = spares_for(marker);
    if (!oa_list_is_empty(spares)) {
        parked = OA_ITEM(spares->next, struct oa_parked, by_age);
        oa_list_remove(spares->next);
    }
    oa_unlock(&lot.lock);
    return parked;
}

void oa_lot_keep_spare(struct oa_parked *parked)
{
    oa_lock(&lot.lock);
    oa_list_prepend(spares_for(&parked->marker), &parked->by_age);
    oa_unlock(&lot.lock);
}

void oa_lot_take_spares(struct oa_list *taken)
{
    oa_lock(&lot.lock);
    for (size_t i = 0; i < OA_COUNT(lot.spares); i++) {
        OA_LIST_EACH (link, &lot.spares[i]) {
            oa_list_remove(link);
            oa_list_append(taken, link);
        }
    }
    oa_unlock(&lot.lock);
}

/* ---- Blocks ---- */

static unsigned hash(uint64_t key, unsigned bits)
{
    return (unsigned)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

static unsigned step_of(size_t size)
{
    unsigned shift = oa_log2(size | 1 << OA_LOT_STEP_BITS) - OA_LOT_STEP_BITS;
    return (shift << OA_LOT_STEP_BITS) + (unsigned)(size >> shift);
}

static uint64_t owner_of(const struct oa_parked *parked)
{
    return parked->block.heap->account->owner;
}

static struct oa_list *fits_of(uint64_t stream, uint64_t owner, unsigned step)
{
    return &lot.fits[(hash(stream ^ owner << 32, FIT_BITS) + step) % OA_COUNT(lot.fits)];
}

static void enter(struct oa_parked *parked, void (*add)(struct oa_list *, struct oa_list *))
{
    unsigned queue = hash(parked->stream, OA_LOT_QUEUE_BITS);
    add(&lot.by_age, &parked->by_age);
    add(&lot.queues[queue], &parked->in_queue);
    lot.occupied |= UINT64_C(1) << queue;
    oa_list_prepend(fits_of(parked->stream, owner_of(parked), step_of(parked->block.size)),
                    &parked->by_fit);
}

static void leave(struct oa_parked *parked)
{
    unsigned queue = hash(parked->stream, OA_LOT_QUEUE_BITS);
    oa_list_remove(&parked->by_age);
    oa_list_remove(&parked->in_queue);
    oa_list_remove(&parked->by_fit);
    lot.occupied &= ~((uint64_t)oa_list_is_empty(&lot.queues[queue]) << queue);
}

unsigned oa_lot_enter(struct oa_parked *parked)
{
    oa_lock(&lot.lock);
    enter(parked, oa_list_append);
    unsigned entered = ++lot.entered;
    oa_unlock(&lot.lock);
    return entered;
}

bool oa_lot_holds_any(oa_parked_test *test, const void *context)
{
    oa_lock(&lot.lock);
    struct oa_list *link = lot.by_age.next;
    while (link != &lot.by_age && !test(OA_ITEM(link, struct oa_parked, by_age), context))
        link = link->next;
    oa_unlock(&lot.lock);
    return link != &lot.by_age;
}

void oa_lot_take_heads(unsigned count, oa_parked_test *test, const void *context,
                       struct oa_list *taken)
{
    oa_lock(&lot.lock);
    for (uint64_t left = lot.occupied; left != 0 && count-- > 0;) {
        uint64_t ahead = left & UINT64_MAX << lot.next_queue;
        unsigned queue = (unsigned)__builtin_ctzl(ahead != 0 ? ahead : left);
        left &= ~(UINT64_C(1) << queue);
        lot.next_queue = (queue + 1) % OA_LOT_QUEUES;
        OA_LIST_EACH (link, &lot.queues[queue]) {
            struct oa_parked *parked = OA_ITEM(link, struct oa_parked, in_queue);
            if (!test(parked, context))
                break;
            leave(parked);
            oa_list_append(taken, &parked->by_age);
        }
    }
    oa_unlock(&lot.lock);
}

void oa_lot_take_oldest(size_t bytes, oa_parked_test *test, const void *context,
                        struct oa_list *taken)
{
    oa_lock(&lot.lock);
    OA_LIST_EACH (link, &lot.by_age) {
        struct oa_parked *parked = OA_ITEM(link, struct oa_parked, by_age);
        if (bytes == 0)
            break;
        if (!test(parked, context))
            continue;
        leave(parked);
        oa_list_append(taken, &parked->by_age);
        bytes -= oa_min(bytes, parked->block.size);
    }
    oa_unlock(&lot.lock);
}

void oa_lot_put_back(struct oa_list *taken)
{
    oa_lock(&lot.lock);
    while (!oa_list_is_empty(taken)) {
        struct oa_parked *parked = OA_ITEM(taken->previous, struct oa_parked, by_age);
        oa_list_remove(&parked->by_age);
        enter(parked, oa_list_prepend);
    }
    oa_unlock(&lot.lock);
}

static struct oa_parked *find(const struct oa_fit *fit, oa_parked_test *test, const void *context)
{
    for (unsigned step = step_of(fit->least); step <= step_of(fit->most); step++) {
        struct oa_list *fits = fits_of(fit->stream, fit->owner, step), *link = fits->next;
        for (int looks = 0; link != fits && looks < LOOKS_PER_FIT; link = link->next, looks++) {
            struct oa_parked *parked = OA_ITEM(link, struct oa_parked, by_fit);
            if (parked->stream == fit->stream && parked->block.size >= fit->least &&
                parked->block.size <= fit->most && owner_of(parked) == fit->owner &&
                test(parked, context))
                return parked;
        }
    }
    return NULL;
}

struct oa_parked *oa_lot_take_fit(const struct oa_fit *fit, oa_parked_test *test,
                                  const void *context)
{
    oa_lock(&lot.lock);
    struct oa_parked *parked = find(fit, test, context);
    if (parked)
        leave(parked);
    oa_unlock(&lot.lock);
    return parked;
}
