#include "allocator/handles.h"

#include "allocator/predefined.h"
#include "machine/system.h"

#define INDEX_COUNT (UINT64_C(1) << OA_HANDLE_INDEX_BITS)
#define HANDLE_LIMIT (UINT64_C(1) << OA_HANDLE_BITS)

/* An entry waits behind this many others before it is reused. With 2,047 generations, a stale
 * handle is then caught until half a million further allocators have been destroyed. */
enum { QUARANTINE = 256 };

static struct oa_allocator predefined_chunk[OA_HANDLE_CHUNK];
static _Atomic(struct oa_allocator *) chunks[INDEX_COUNT / OA_HANDLE_CHUNK] = {predefined_chunk};

static struct {
    oa_mutex lock;
    uint64_t next_index, serial;
    struct oa_allocator *oldest_free, *newest_free;
    size_t free_count;
    uint64_t changed_in[OA_COUNT(chunks)]; /* the edition of each chunk's latest change */
} table = {.lock = OA_MUTEX(OA_RANK_HANDLES), .next_index = OA_FIRST_USER_INDEX};

static _Atomic uint64_t edition;
static uint64_t last_resort = OA_DEFAULT_HANDLE;

/* The table's lock is held. */
static void new_edition(const struct oa_allocator *changed)
{
    /* Relaxed: the lock orders the writers, and whoever sees a new edition takes it to read. */
    uint64_t next = atomic_load_explicit(&edition, memory_order_relaxed) + 1;
    table.changed_in[changed->descriptor.handle % INDEX_COUNT / OA_HANDLE_CHUNK] = next;
    atomic_store_explicit(&edition, next, memory_order_relaxed);
}

static void publish(struct oa_allocator *entry)
{
    /* Release, with the acquire in oa_handle_find: the entry is complete when it is seen. */
    atomic_store_explicit(&entry->live_handle, entry->descriptor.handle, memory_order_release);
}

void oa_handles_init(void)
{
    for (const struct oa_predefined *each = oa_predefined_allocators; each->stem; each++) {
        predefined_chunk[each->handle].descriptor = oa_predefined_descriptor(each);
        publish(&predefined_chunk[each->handle]);
    }
}

bool oa_handle_redefine(const struct oa_descriptor *descriptor)
{
    struct oa_allocator *entry = &predefined_chunk[descriptor->handle];
    if (descriptor->handle == last_resort) {
        if (oa_handle_create(&entry->descriptor, NULL, &last_resort) != OA_OK)
            return false;
    }
    entry->descriptor = *descriptor;
    atomic_init(&entry->placement, NULL);
    return true;
}

struct oa_allocator *oa_handle_last_resort(void)
{
    return oa_handle_find(last_resort);
}

struct oa_allocator *oa_handle_find(uint64_t handle)
{
    /* Relaxed: a chunk is zeroed pages from the start, and the entry has its own order. */
    struct oa_allocator *chunk =
        atomic_load_explicit(&chunks[handle % INDEX_COUNT / OA_HANDLE_CHUNK], memory_order_relaxed);
    if (!chunk || handle == OA_NULL_HANDLE)
        return NULL;
    struct oa_allocator *entry = &chunk[handle % OA_HANDLE_CHUNK];
    return atomic_load_explicit(&entry->live_handle, memory_order_acquire) == handle ? entry : NULL;
}

/* Both give an entry whose descriptor holds the handle of the generation before. */

static struct oa_allocator *take_oldest_free(void)
{
    struct oa_allocator *entry = table.oldest_free;
    if (entry) {
        table.oldest_free = entry->next_free;
        table.free_count--;
    }
    return entry;
}

static struct oa_allocator *take_unused(void)
{
    if (table.next_index == INDEX_COUNT)
        return NULL;
    /* Relaxed, twice: the lock orders the writers, and oa_handle_find needs no order. */
    _Atomic(struct oa_allocator *) *slot = &chunks[table.next_index / OA_HANDLE_CHUNK];
    struct oa_allocator *chunk = atomic_load_explicit(slot, memory_order_relaxed);
    if (!chunk) {
        chunk = oa_map_pages(oa_round_up(sizeof predefined_chunk, oa_page_size()), 1);
        if (!chunk)
            return NULL;
        atomic_store_explicit(slot, chunk, memory_order_relaxed);
    }
    struct oa_allocator *entry = &chunk[table.next_index % OA_HANDLE_CHUNK];
    entry->descriptor.handle = table.next_index++;
    return entry;
}

static uint64_t next_generation(uint64_t handle)
{
    return handle + INDEX_COUNT < HANDLE_LIMIT ? handle + INDEX_COUNT
                                               : handle % INDEX_COUNT + INDEX_COUNT;
}

static oa_status create(const struct oa_descriptor *descriptor, struct oa_placement *placement,
                        uint64_t *handle)
{
    struct oa_allocator *entry = table.free_count > QUARANTINE ? NULL : take_unused();
    if (!entry)
        entry = take_oldest_free();
    if (!entry)
        return table.next_index == INDEX_COUNT ? OA_TOO_MANY : OA_OUT_OF_MEMORY;
    *handle = next_generation(entry->descriptor.handle);
    entry->descriptor = *descriptor;
    entry->descriptor.handle = *handle;
    entry->serial = ++table.serial;
    atomic_init(&entry->placement, placement);
    atomic_init(&entry->borrowed_alignment, 0);
    publish(entry);
    new_edition(entry);
    return OA_OK;
}

oa_status oa_handle_create(const struct oa_descriptor *descriptor, struct oa_placement *placement,
                           uint64_t *handle)
{
    oa_lock(&table.lock);
    oa_status status = create(descriptor, placement, handle);
    oa_unlock(&table.lock);
    return status;
}

struct oa_allocator *oa_handle_revoke(uint64_t handle)
{
    struct oa_allocator *entry = oa_handle_find(handle);
    /* Relaxed: it only picks one of several threads that destroy the same handle. */
    return entry && atomic_compare_exchange_strong_explicit(
                        &entry->live_handle, &handle, 0, memory_order_relaxed, memory_order_relaxed)
               ? entry
               : NULL;
}

void oa_handle_recycle(struct oa_allocator *entry)
{
    oa_lock(&table.lock);
    entry->next_free = NULL;
    if (table.oldest_free)
        table.newest_free->next_free = entry;
    else
        table.oldest_free = entry;
    table.newest_free = entry;
    table.free_count++;
    new_edition(entry);
    oa_unlock(&table.lock);
}

uint64_t oa_handles_edition(void)
{
    /* Relaxed: see new_edition. */
    return atomic_load_explicit(&edition, memory_order_relaxed);
}

size_t oa_handles_read(size_t *first, uint64_t since, struct oa_descriptor *descriptors)
{
    /* The lock keeps a live entry from being reused, and orders the chunks. */
    oa_lock(&table.lock);
    while (*first < table.next_index && table.changed_in[*first / OA_HANDLE_CHUNK] <= since)
        *first += OA_HANDLE_CHUNK;
    size_t done = 0;
    for (size_t index = *first; done < OA_HANDLE_CHUNK && index < table.next_index; index++) {
        const struct oa_allocator *entry = &atomic_load_explicit(
            &chunks[index / OA_HANDLE_CHUNK], memory_order_relaxed)[index % OA_HANDLE_CHUNK];
        /* Relaxed: entries are published under the lock. */
        bool is_live = atomic_load_explicit(&entry->live_handle, memory_order_relaxed) != 0;
        descriptors[done++] = is_live ? entry->descriptor : (struct oa_descriptor){0};
    }
    oa_unlock(&table.lock);
    return done;
}

void oa_handles_each_lock(oa_lock_action *action)
{
    action(&table.lock);
}
