/* The table is split by address, so that threads which map different data share no cache line.
 *
 * Each 16 KiB granule of the address space belongs to one of 64 shards, and a shard is a lock and
 * an index. A mapping is listed in the shard of every granule that it touches. One shard can
 * therefore answer for any single address, and two ranges that overlap always meet in a shard. An
 * accessor locks the shards of its range in ascending order, so accessors cannot deadlock. */
#include "offload/table/table.h"

#include <stdatomic.h>

#include "offload/base/index.h"
#include "offload/base/records.h"
#include "offload/table/backoff.h"

enum { GRANULE_BITS = 14, SHARD_BITS = 6, SHARDS = 1 << SHARD_BITS };

/* A lock counts its readers. A writer sets its bit first, which keeps new readers out. */
enum { WRITER = 1, READER = 2 };

struct shard {
    /* Two lines, since processors fetch them in pairs. */
    _Alignas(2 * OA_CACHE_LINE) atomic_uint lock;
    struct oa_index index;
};

struct oa_table {
    struct shard shards[SHARDS];
};

struct oa_table_reader {
    struct oa_table *table;
    struct oa_range range;
    uint64_t shards; /* a bit for each one that is locked */
};

struct oa_table_writer {
    struct oa_table_reader reader;
};

struct oa_table *oa_table_create(void)
{
    return oa_aligned_calloc(_Alignof(struct oa_table), 1, sizeof(struct oa_table), oa_records);
}

/* ---- Shards ---- */

/* Hashed, since threads' stacks and heaps lie a large power of two apart. */
static unsigned shard_of(uintptr_t address)
{
    return (unsigned)((address >> GRANULE_BITS) * UINT64_C(0x9e3779b97f4a7c15) >>
                      (64 - SHARD_BITS));
}

static inline uint64_t shards_of(struct oa_range range)
{
    uintptr_t first = range.begin >> GRANULE_BITS, last = (range.end - 1) >> GRANULE_BITS;
    uint64_t shards = UINT64_C(1) << shard_of(range.begin);
    if (last - first >= SHARDS)
        return UINT64_MAX;
    while (first++ < last)
        shards |= UINT64_C(1) << shard_of(first << GRANULE_BITS);
    return shards;
}

static inline struct shard *lowest(struct oa_table *table, uint64_t shards)
{
    return &table->shards[__builtin_ctzll(shards)];
}

/* ---- Locks ----
 *
 * Taking one acquires and leaving it releases, so that a reader sees what writers did before it,
 * and a writer changes nothing that an earlier reader is still reading. */

static inline unsigned enter(struct shard *shard, unsigned who)
{
    unsigned round = 0, seen = 0;
    while (!atomic_compare_exchange_weak_explicit(&shard->lock, &seen, seen + who,
                                                  memory_order_acquire, memory_order_relaxed)) {
        for (; seen & WRITER; seen = atomic_load_explicit(&shard->lock, memory_order_relaxed))
            oa_back_off(&round);
    }
    return seen;
}

static inline void lock_for_writing(struct oa_table *table, uint64_t shards)
{
    for (; shards != 0; shards &= shards - 1) {
        struct shard *shard = lowest(table, shards);
        if (enter(shard, WRITER) == 0)
            continue;
        for (unsigned round = 0;
             atomic_load_explicit(&shard->lock, memory_order_acquire) != WRITER;)
            oa_back_off(&round);
    }
}

static inline void unlock_after_writing(struct oa_table *table, uint64_t shards)
{
    for (; shards != 0; shards &= shards - 1)
        atomic_store_explicit(&lowest(table, shards)->lock, 0, memory_order_release);
}

void oa_table_read(struct oa_table *table, struct oa_range range,
                   void (*visit)(const struct oa_table_reader *reader, void *context),
                   void *context)
{
    uint64_t shards = shards_of(range);
    for (uint64_t rest = shards; rest != 0; rest &= rest - 1)
        enter(lowest(table, rest), READER);
    visit(&(struct oa_table_reader){table, range, shards}, context);
    for (; shards != 0; shards &= shards - 1)
        atomic_fetch_sub_explicit(&lowest(table, shards)->lock, READER, memory_order_release);
}

void oa_table_write(struct oa_table *table, struct oa_range range,
                    void (*visit)(struct oa_table_writer *writer, void *context), void *context)
{
    uint64_t shards = shards_of(range);
    lock_for_writing(table, shards);
    visit(&(struct oa_table_writer){{table, range, shards}}, context);
    unlock_after_writing(table, shards);
}

void oa_table_freeze(struct oa_table *table)
{
    lock_for_writing(table, UINT64_MAX);
}

void oa_table_thaw(struct oa_table *table)
{
    unlock_after_writing(table, UINT64_MAX);
}

/* ---- Operations ---- */

const struct oa_table_reader *oa_table_as_reader(const struct oa_table_writer *writer)
{
    return &writer->reader;
}

struct oa_mapping *oa_table_find(const struct oa_table_reader *reader, struct oa_range *found)
{
    struct oa_mapping *best = NULL;
    uintptr_t limit = reader->range.end;
    for (uint64_t rest = reader->shards; rest != 0; rest &= rest - 1) {
        struct oa_range range;
        void *next =
            oa_index_next(&lowest(reader->table, rest)->index, reader->range.begin, &range);
        if (next && range.begin < limit) {
            best = next;
            limit = found->begin = range.begin;
            found->end = range.end;
        }
    }
    return best;
}

void oa_table_each(const struct oa_table_reader *reader,
                   void (*visit)(struct oa_mapping *mapping, void *context), void *context)
{
    for (uint64_t rest = reader->shards; rest != 0; rest &= rest - 1) {
        const struct shard *shard = lowest(reader->table, rest);
        struct oa_range range = {0, 0};
        for (void *next; (next = oa_index_next(&shard->index, range.end, &range));)
            if (shard == &reader->table->shards[shard_of(range.begin)])
                visit(next, context);
    }
}

size_t oa_table_crowd(const struct oa_table_reader *reader)
{
    return reader->table->shards[shard_of(reader->range.begin)].index.count;
}

static void remove_from(const struct oa_table_reader *access, uint64_t shards)
{
    for (; shards != 0; shards &= shards - 1)
        oa_index_remove(&lowest(access->table, shards)->index, access->range);
}

bool oa_table_insert(struct oa_table_writer *writer, struct oa_mapping *mapping)
{
    const struct oa_table_reader *access = &writer->reader;
    for (uint64_t rest = access->shards; rest != 0; rest &= rest - 1) {
        if (!oa_index_insert(&lowest(access->table, rest)->index, access->range, mapping)) {
            remove_from(access, access->shards & ~rest);
            return false;
        }
    }
    return true;
}

void oa_table_remove(struct oa_table_writer *writer)
{
    remove_from(&writer->reader, writer->reader.shards);
}
