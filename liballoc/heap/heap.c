#include "heap/heap.h"

#include "heap/arena.h"
#include "heap/cache.h"

/* A recall interrupts other threads. After one they charge the pool directly for this many calls,
 * so that a pool that keeps running full costs an atomic operation per call and not a recall. */
enum { CALLS_WITHOUT_CREDIT = 2000 };

/* A new heap gets the lowest offset that is free, which keeps the threads' tables small. Guarded by
 * the registry's lock. */
static uint64_t taken_lanes[OA_MAX_LANES / 64];
static size_t first_word_with_room;

static uint32_t take_lane_offset(void)
{
    for (; first_word_with_room < OA_COUNT(taken_lanes); first_word_with_room++) {
        uint64_t *word = &taken_lanes[first_word_with_room];
        if (*word == UINT64_MAX)
            continue;
        size_t index = first_word_with_room * 64 + (size_t)__builtin_ctzl(~*word);
        *word |= *word + 1;
        return (uint32_t)(index * sizeof(struct oa_lane));
    }
    return OA_NO_OFFSET;
}

static void return_lane_offset(uint32_t offset)
{
    if (offset == OA_NO_OFFSET)
        return;
    size_t index = offset / sizeof(struct oa_lane);
    taken_lanes[index / 64] &= ~(UINT64_C(1) << index % 64);
    first_word_with_room = oa_min(first_word_with_room, index / 64);
}

/* The lists are read with acquire and extended with release, so that an item is complete when it is
 * seen. The serial is relaxed: only the thread in the seat compares it with its own. */

static struct oa_account *find_account(oa_account_list *list, const struct oa_scope *scope)
{
    struct oa_account *vacant = NULL;
    for (struct oa_account *account = atomic_load_explicit(list, memory_order_acquire); account;
         account = account->next) {
        if (account->seat != scope->seat || account->team != scope->team ||
            account->device != scope->device)
            continue;
        if (atomic_load_explicit(&account->serial, memory_order_relaxed) == scope->serial)
            return account;
        if (scope->seat != 0 && oa_budget_is_untouched(&account->budget))
            vacant = account;
    }
    /* An earlier thread in this seat left it, with no live blocks. */
    if (vacant)
        atomic_store_explicit(&vacant->serial, scope->serial, memory_order_relaxed);
    return vacant;
}

struct oa_account *oa_account_for(oa_account_list *list, const struct oa_scope *scope,
                                  uint64_t owner, size_t pool_size)
{
    struct oa_account *account = find_account(list, scope);
    if (account)
        return account;
    oa_registry_lock();
    account = find_account(list, scope);
    if (!account && (account = oa_metadata_alloc(0, sizeof *account))) {
        account->owner = owner;
        account->pooled = pool_size > 0;
        account->seat = scope->seat;
        account->team = scope->team;
        account->device = scope->device;
        atomic_init(&account->serial, scope->serial);
        oa_list_init(&account->lanes);
        oa_budget_init(&account->budget, pool_size);
        account->next = atomic_load_explicit(list, memory_order_acquire);
        atomic_store_explicit(list, account, memory_order_release);
    }
    oa_registry_unlock();
    return account;
}

static struct oa_heap *find_heap(struct oa_account *account, const struct oa_source *source)
{
    struct oa_heap *heap = atomic_load_explicit(&account->heaps, memory_order_acquire);
    while (heap && heap->source != source)
        heap = heap->next;
    return heap;
}

struct oa_heap *oa_heap_for(struct oa_account *account, struct oa_source *source)
{
    struct oa_heap *heap = find_heap(account, source);
    if (heap)
        return heap;
    oa_registry_lock();
    heap = find_heap(account, source);
    if (!heap && (heap = oa_metadata_alloc(0, sizeof *heap))) {
        heap->account = account;
        heap->source = source;
        heap->lane_offset = take_lane_offset();
        heap->pooled = account->pooled;
        /* Relaxed: the caller has stored it, and all who do store the same. */
        heap->watch = atomic_load_explicit(&account->watch, memory_order_relaxed);
        heap->tag_shift = heap->watch ? OA_NOTE_SHIFT : heap->pooled;
        heap->next = atomic_load_explicit(&account->heaps, memory_order_acquire);
        atomic_store_explicit(&account->heaps, heap, memory_order_release);
    }
    oa_registry_unlock();
    return heap;
}

static void summon_users(struct oa_account *account)
{
    OA_LIST_EACH (link, &account->lanes)
        oa_cache_summon(OA_ITEM(link, struct oa_lane, in_account)->cache);
}

bool oa_account_recall_and_charge(struct oa_account *account, size_t bytes)
{
    oa_registry_lock();
    summon_users(account);
    bool others = oa_caches_stop();
    OA_LIST_EACH (link, &account->lanes) {
        struct oa_credit *credit = &OA_ITEM(link, struct oa_lane, in_account)->credit;
        oa_budget_settle(&account->budget, credit);
        credit->abstain = others ? CALLS_WITHOUT_CREDIT : 0;
    }
    bool charged = oa_budget_charge(&account->budget, bytes, NULL) == OA_CHARGED;
    oa_caches_resume();
    oa_registry_unlock();
    return charged;
}

void oa_accounts_destroy(oa_account_list *list)
{
    struct oa_account *first = atomic_exchange_explicit(list, NULL, memory_order_acquire);
    if (!first)
        return;
    oa_registry_lock();
    for (struct oa_account *account = first; account; account = account->next)
        summon_users(account);
    oa_caches_stop();
    for (struct oa_account *account = first; account; account = account->next) {
        OA_LIST_EACH (link, &account->lanes)
            oa_lane_destroy(OA_ITEM(link, struct oa_lane, in_account));
        for (struct oa_heap *heap = atomic_load_explicit(&account->heaps, memory_order_acquire);
             heap; heap = heap->next)
            return_lane_offset(heap->lane_offset);
    }
    oa_caches_resume();
    oa_registry_unlock();

    for (struct oa_account *account = first, *next_account; account; account = next_account) {
        struct oa_heap *heap = atomic_load_explicit(&account->heaps, memory_order_acquire);
        for (struct oa_heap *next; heap; heap = next) {
            next = heap->next;
            oa_arenas_destroy(heap);
            oa_metadata_free(heap);
        }
        next_account = account->next;
        oa_metadata_free(account);
    }
}
