#include "heap/metadata.h"

#include <string.h>

#include "base/bits.h"
#include "base/list.h"
#include "machine/system.h"

/* Record sizes are 1, 2, 3 or 4 cache lines, and then 6, 8, 12, 16 and so on. */
enum { CHUNK_SIZE = 128 * 1024, SIZE_COUNT = 21, POOL_COUNT = 16 };

struct pool {
    _Alignas(OA_CACHE_LINE) oa_mutex lock;
    struct oa_list with_room[SIZE_COUNT];
};

/* The head of CHUNK_SIZE bytes, aligned to that size, that hold records of one size. */
struct chunk {
    _Alignas(OA_CACHE_LINE) struct oa_list link;
    struct pool *pool;
    void **freed;    /* linked through each record's first word */
    char *untouched; /* from here on no record was ever handed out */
    unsigned size_index, record_size, used, capacity;
};

static struct pool pools[POOL_COUNT];

static unsigned record_size(unsigned index)
{
    unsigned lines = index < 4 ? index + 1 : (3 + index % 2) << (index / 2 - 1);
    return lines * OA_CACHE_LINE;
}

/* A call touches one record of each of several sizes. If all chunks began theirs at the same place
 * in a page, those would share a cache set, and look to the CPU as if they overlapped. */
static size_t first_offset(unsigned index)
{
    return (size_t)(5 + 4 * index) * OA_CACHE_LINE;
}

void oa_metadata_init(void)
{
    for (struct pool *pool = pools; pool < pools + POOL_COUNT; pool++) {
        oa_mutex_init(&pool->lock, OA_RANK_METADATA);
        for (unsigned index = 0; index < SIZE_COUNT; index++)
            oa_list_init(&pool->with_room[index]);
    }
}

static bool add_chunk(struct pool *pool, unsigned index)
{
    struct chunk *chunk = oa_map_pages(CHUNK_SIZE, CHUNK_SIZE);
    if (!chunk)
        return false;
    oa_advise_huge_pages(chunk, CHUNK_SIZE, false);
    *chunk = (struct chunk){.pool = pool,
                            .untouched = (char *)chunk + first_offset(index),
                            .size_index = index,
                            .record_size = record_size(index),
                            .capacity = (CHUNK_SIZE - first_offset(index)) / record_size(index)};
    oa_list_prepend(&pool->with_room[index], &chunk->link);
    return true;
}

static void *take_record(struct chunk *chunk)
{
    void *record = (void *)chunk->freed;
    if (record) {
        chunk->freed = (void **)*chunk->freed;
    } else {
        record = chunk->untouched;
        chunk->untouched += chunk->record_size;
    }
    if (++chunk->used == chunk->capacity)
        oa_list_remove(&chunk->link);
    return record;
}

void *oa_metadata_alloc(unsigned shard, size_t size)
{
    struct pool *pool = &pools[shard % POOL_COUNT];
    unsigned index = 0;
    OA_ASSERT(size <= OA_METADATA_MAX);
    while (record_size(index) < size)
        index++;
    struct oa_list *with_room = &pool->with_room[index];
    void *record = NULL;
    oa_lock(&pool->lock);
    if (!oa_list_is_empty(with_room) || add_chunk(pool, index))
        record = take_record(OA_ITEM(with_room->next, struct chunk, link));
    oa_unlock(&pool->lock);
    return record ? memset(record, 0, size) : NULL;
}

/* Gives an empty chunk's pages back, all but the one with its head, and uses it last. */
static void retire(struct chunk *chunk, struct oa_list *with_room)
{
    size_t kept = oa_page_size();
    if (chunk->untouched > (char *)chunk + kept)
        oa_discard_pages((char *)chunk + kept, CHUNK_SIZE - kept);
    chunk->freed = NULL;
    chunk->untouched = (char *)chunk + first_offset(chunk->size_index);
    oa_list_remove(&chunk->link);
    oa_list_append(with_room, &chunk->link);
}

void oa_metadata_free(void *record)
{
    if (!record)
        return;
    struct chunk *chunk = (struct chunk *)((char *)record - (uintptr_t)record % CHUNK_SIZE);
    struct oa_list *with_room = &chunk->pool->with_room[chunk->size_index];
    oa_lock(&chunk->pool->lock);
    *(void ***)record = chunk->freed;
    chunk->freed = (void **)record;
    if (chunk->used-- == chunk->capacity)
        oa_list_prepend(with_room, &chunk->link);
    /* A chunk that never filled is the one in use; it would only be faulted in again. */
    bool has_filled = chunk->untouched + chunk->record_size > (char *)chunk + CHUNK_SIZE;
    if (chunk->used == 0 && has_filled)
        retire(chunk, with_room);
    oa_unlock(&chunk->pool->lock);
}

void oa_metadata_each_lock(oa_lock_action *action)
{
    for (struct pool *pool = pools; pool < pools + POOL_COUNT; pool++)
        action(&pool->lock);
}
