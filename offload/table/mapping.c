#include "offload/table/mapping.h"

#include "offload/base/records.h"
#include "offload/table/backoff.h"

/* ---- The entry's lock ---- */

static bool try_lock(struct oa_mapping *mapping)
{
    /* Acquire, with the release below: the last holder's changes and copies are seen. */
    uint8_t expected = OA_UNLOCKED;
    return atomic_compare_exchange_strong_explicit(&mapping->state, &expected, OA_LOCKED,
                                                   memory_order_acquire, memory_order_relaxed);
}

void oa_mapping_lock(struct oa_mapping *mapping)
{
    for (unsigned round = 0; !try_lock(mapping);)
        oa_back_off(&round);
}

void oa_mapping_unlock(struct oa_mapping *mapping)
{
    if (mapping->holders > 0 || oa_mapping_is_counted(mapping)) {
        atomic_store_explicit(&mapping->state, OA_UNLOCKED, memory_order_release);
        return;
    }
    if (mapping->kind == OA_MAPPED)
        oa_free((void *)(mapping->device - mapping->padding));
    if (mapping->attachments)
        oa_free(mapping->attachments);
    oa_free(mapping);
}

/* ---- Claiming ---- */

struct search {
    struct oa_claim *claim;
    struct oa_mapping *fresh; /* to be inserted if nothing is there */
    bool must_wait;
};

static __attribute__((noinline)) void note_collision(struct search *search,
                                                     const struct oa_mapping *other)
{
    /* One that is leaving is no obstacle, once it has left. */
    search->must_wait = oa_mapping_is_in_transit(other);
    search->claim->outcome = OA_COLLIDES;
    if (!search->must_wait)
        search->claim->other_shown = oa_mapping_show(other);
}

static void look(const struct oa_table_reader *reader, void *context)
{
    struct search *search = context;
    struct oa_claim *claim = search->claim;
    claim->mapping = oa_table_find(reader, &claim->other);
    search->must_wait = false;
    if (!claim->mapping) {
        claim->outcome = OA_ABSENT;
    } else if (oa_range_covers(claim->other, claim->range)) {
        claim->outcome = OA_FOUND;
        search->must_wait = !try_lock(claim->mapping);
    } else {
        note_collision(search, claim->mapping);
    }
}

static void look_and_insert(struct oa_table_writer *writer, void *context)
{
    struct search *search = context;
    struct oa_claim *claim = search->claim;
    const struct oa_table_reader *reader = oa_table_as_reader(writer);
    look(reader, search);
    if (claim->outcome != OA_ABSENT)
        return;
    claim->crowd = oa_table_crowd(reader);
    claim->mapping = search->fresh;
    claim->outcome = oa_table_insert(writer, search->fresh) ? OA_CREATED : OA_NO_ROOM;
}

static void try_to_create(struct oa_table *table, struct search *search)
{
    struct oa_claim *claim = search->claim;
    search->fresh = oa_alloc(sizeof *search->fresh, oa_records);
    if (!search->fresh) {
        claim->outcome = OA_NO_ROOM;
        return;
    }
    *search->fresh = (struct oa_mapping){
        .host = claim->range, .base = claim->range.begin, .state = OA_IN_TRANSIT};
    oa_table_write(table, claim->range, look_and_insert, search);
    if (claim->outcome != OA_CREATED)
        oa_free(search->fresh);
}

void oa_mapping_claim(struct oa_table *table, struct oa_claim *claim, bool create)
{
    struct search search = {.claim = claim};
    for (unsigned round = 0;; oa_back_off(&round)) {
        /* Whatever holds the range holds its first byte, and that takes only one shard's lock. */
        oa_table_read(table, oa_range_at(claim->range.begin, 1), look, &search);
        if (claim->outcome == OA_ABSENT && create)
            try_to_create(table, &search);
        else if (claim->outcome == OA_ABSENT && oa_range_size(claim->range) > 1)
            oa_table_read(table, claim->range, look, &search);
        if (!search.must_wait)
            return;
    }
}

/* ---- Leaving ---- */

void oa_mapping_begin_leaving(struct oa_mapping *mapping)
{
    /* Release: a lookup that sees any state sees the entry as it arrived. */
    atomic_store_explicit(&mapping->state, OA_IN_TRANSIT, memory_order_release);
}

static void remove_range(struct oa_table_writer *writer, void *context)
{
    (void)context;
    oa_table_remove(writer);
}

void oa_mapping_remove(struct oa_table *table, struct oa_mapping *mapping)
{
    oa_table_write(table, mapping->host, remove_range, NULL);
    oa_mapping_set_count(mapping, OA_DYNAMIC_COUNT, 0);
    oa_mapping_set_count(mapping, OA_HOLD_COUNT, 0);
    oa_mapping_unlock(mapping);
}

/* ---- Looking without locking ---- */

struct sighting {
    enum { NOTHING, IN_TRANSIT, SETTLED } what;
    uintptr_t base, shift;
};

static void sight(const struct oa_table_reader *reader, void *context)
{
    struct sighting *sighting = context;
    struct oa_range range;
    const struct oa_mapping *mapping = oa_table_find(reader, &range);
    if (!mapping)
        sighting->what = NOTHING;
    else if (oa_mapping_is_in_transit(mapping))
        sighting->what = IN_TRANSIT;
    else
        *sighting = (struct sighting){SETTLED, mapping->base, oa_mapping_shift(mapping)};
}

uintptr_t oa_mapping_translate(struct oa_table *table, uintptr_t address)
{
    struct sighting sighting;
    for (unsigned round = 0;; oa_back_off(&round)) {
        oa_table_read(table, oa_range_at(address, 1), sight, &sighting);
        if (sighting.what != IN_TRANSIT)
            return sighting.what == SETTLED ? address + sighting.shift : 0;
    }
}

bool oa_mapping_match_base(struct oa_table *table, uintptr_t pointer, size_t reach,
                           uintptr_t *shift)
{
    struct sighting sighting;
    oa_table_read(table, oa_range_at(pointer, oa_min(reach + 1, UINTPTR_MAX - pointer)), sight,
                  &sighting);
    if (sighting.what != SETTLED || sighting.base > pointer)
        return false;
    *shift = sighting.shift;
    return true;
}

struct oa_words oa_mapping_show(const struct oa_mapping *mapping)
{
    return oa_show_data(atomic_load_explicit(&mapping->name, memory_order_relaxed), mapping->host);
}
