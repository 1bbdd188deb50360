/* One sweep over the sorted items. An item either joins the latest mapping or lies wholly above it,
 * so each mapping is looked up once, and locks are taken in ascending order. */
#include "offload/map/resolve.h"

#include "offload/image/binaries.h"
#include "offload/map/placement.h"

struct sweep {
    struct oa_construct *construct;
    struct oa_use *use;   /* the latest, while more items may join it */
    bool shares_memory;   /* unified_shared_memory */
    uintptr_t shared_end; /* below this, the directive has left the host's memory in place */
    bool has_strays;      /* some pointer leads into no mapping */
};

/* ---- An item that has a mapping ---- */

static void refuse_absent(const struct oa_construct *construct, const struct oa_item *item)
{
    OA_REFUSE_ITEM(construct, "cannot find", item,
                   ": it has the 'present' modifier, and is not mapped");
}

static inline void join(const struct sweep *sweep, uint32_t place)
{
    struct oa_use *use = sweep->use;
    struct oa_item *item = sweep->construct->sorted[place];
    item->shift = oa_mapping_shift(use->mapping);
    item->is_mapped = true;
    item->is_new = use->is_new;
    use->end = place + 1;
    if (item->role == OA_POINTER) {
        use->types |= OA_MAP_ATTACH;
    } else if (item->role == OA_DATA) {
        use->types |= (uint16_t)item->type;
        use->counts_in[item->type & OA_MAP_HOLD ? OA_HOLD_COUNT : OA_DYNAMIC_COUNT] = true;
        if (OA_UNLIKELY(item->type & OA_MAP_PRESENT) && use->is_new && !sweep->shares_memory)
            refuse_absent(sweep->construct, item);
    }
}

static void furnish(struct oa_construct *construct, const struct oa_claim *claim,
                    const struct oa_item *item)
{
    struct oa_mapping *mapping = claim->mapping;
    mapping->device = oa_place_item(construct, item, claim->crowd, &mapping->padding);
    atomic_store_explicit(&mapping->name, item->name, memory_order_relaxed);
    if (item->base >= item->begin)
        return;
    mapping->base = item->base;
    atomic_size_t *reach = &construct->target->reach;
    size_t distance = item->begin - item->base;
    size_t known = atomic_load_explicit(reach, memory_order_relaxed);
    while (known < distance &&
           !atomic_compare_exchange_weak_explicit(reach, &known, distance, memory_order_relaxed,
                                                  memory_order_relaxed))
        continue;
}

/* ---- An item that has none ---- */

static void miss(struct sweep *sweep, const struct oa_item *item)
{
    sweep->has_strays |= item->size == 0 && item->role != OA_POINTER;
    if (item->role != OA_DATA)
        return;
    if (sweep->shares_memory)
        sweep->shared_end = oa_max(sweep->shared_end, item->begin + item->size);
    else if (item->type & OA_MAP_PRESENT)
        refuse_absent(sweep->construct, item);
    else if (oa_tells(OA_TELL_ABSENT))
        oa_construct_tell(sweep->construct, "has no mapping for", item, ", and passes over it");
}

static bool may_create(const struct sweep *sweep, const struct oa_item *item)
{
    if (sweep->construct->phase != OA_ENTER || item->size == 0)
        return false;
    if (sweep->shares_memory)
        return (item->type & OA_MAP_CLOSE) && item->begin >= sweep->shared_end;
    return !(item->type & OA_MAP_PRESENT);
}

/* True if the item has shrunk to the part that is present, and needs another try. */
static __attribute__((noinline)) bool collide(const struct sweep *sweep, uint32_t place,
                                              struct oa_range other, const char *other_shown)
{
    struct oa_construct *construct = sweep->construct;
    struct oa_item *item = construct->sorted[place];
    if (item->type & OA_MAP_IMPLICIT) {
        uintptr_t end = oa_min(item->begin + item->size, other.end);
        item->begin = oa_max(item->begin, other.begin);
        item->size = end - item->begin;
        oa_construct_sort_again(construct, place);
        return true;
    }
    if (item->type & OA_MAP_STRIDED)
        OA_REFUSE_ITEM(construct, "cannot update", item,
                       ": it reaches outside the mapping of %s. (A start and a step in an outer "
                       "dimension need -g or -Rpass=.)",
                       other_shown);
    if (construct->phase == OA_ENTER || (item->type & OA_MAP_PRESENT))
        OA_REFUSE_ITEM(construct, "cannot map", item,
                       ": it overlaps the mapping of %s without lying within it", other_shown);
    if (!item->is_frame)
        oa_construct_tell(construct, "ignores", item,
                          ": it overlaps the mapping of %s without lying within it", other_shown);
    return false;
}

/* ---- The sweep ---- */

/* False if the item at this place has changed, and needs another try. */
static inline bool claim_for(struct sweep *sweep, uint32_t place)
{
    struct oa_construct *construct = sweep->construct;
    struct oa_item *item = construct->sorted[place];
    bool create = may_create(sweep, item);
    /* No object lies at the first address or the last. */
    if (OA_UNLIKELY(item->begin == 0 || item->begin == UINTPTR_MAX)) {
        if (create && item->begin == 0)
            OA_REFUSE_ITEM(construct, "cannot map", item, ": the pointer is null");
        if (item->size > 0)
            miss(sweep, item);
        return true;
    }
    struct oa_claim claim;
    claim.range = oa_range_at(item->begin, oa_max(item->size, 1));
    oa_mapping_claim(construct->target->table, &claim, create);
    switch (claim.outcome) {
    case OA_ABSENT:
        miss(sweep, item);
        return true;
    case OA_COLLIDES:
        return !collide(sweep, place, claim.other, claim.other_shown.text);
    case OA_NO_ROOM:
        OA_REFUSE_ITEM(construct, "cannot map", item, ": the host is out of memory");
    case OA_CREATED:
        furnish(construct, &claim, item);
        break;
    case OA_FOUND:
        break;
    }
    sweep->use = &construct->uses[construct->use_count++];
    *sweep->use = (struct oa_use){claim.mapping, place, .is_new = claim.outcome == OA_CREATED,
                                  .is_locked = true};
    join(sweep, place);
    return true;
}

/* After map(p[8:4]), the pointer p matches that mapping, although it points below it. */
static __attribute__((noinline)) void match_bases(struct oa_construct *construct, size_t reach)
{
    const struct oa_item *above = NULL;
    for (uint32_t place = construct->sorted_count; place-- > 0;) {
        struct oa_item *item = construct->sorted[place];
        if (item->is_mapped && item->size > 0)
            above = item;
        if (item->is_mapped || item->size > 0 || item->role == OA_POINTER || item->begin == 0 ||
            item->begin == UINTPTR_MAX)
            continue;
        /* The table does not show what this directive is still bringing in. */
        if (above && above->is_new && above->base <= item->begin) {
            item->shift = above->shift;
            item->is_mapped = item->is_new = true;
        } else {
            item->is_mapped =
                oa_mapping_match_base(construct->target->table, item->begin, reach, &item->shift);
        }
    }
}

void oa_resolve(struct oa_construct *construct,
                void (*settle)(struct oa_construct *construct, struct oa_use *use))
{
    bool shares_memory = atomic_load_explicit(&oa_shares_memory, memory_order_relaxed);
    struct sweep sweep = {.construct = construct, .shares_memory = shares_memory};
    for (uint32_t place = 0; place < construct->sorted_count;) {
        const struct oa_item *item = construct->sorted[place];
        const struct oa_mapping *latest = sweep.use ? sweep.use->mapping : NULL;
        if (!latest || item->begin >= latest->host.end) {
            if (latest)
                settle(construct, sweep.use);
            sweep.use = NULL;
            place += claim_for(&sweep, place);
        } else if (item->begin + item->size <= latest->host.end) {
            join(&sweep, place++);
        } else {
            place += !collide(&sweep, place, latest->host, oa_mapping_show(latest).text);
        }
    }
    if (sweep.use)
        settle(construct, sweep.use);
    size_t reach = atomic_load_explicit(&construct->target->reach, memory_order_relaxed);
    if (sweep.has_strays && reach > 0 && construct->phase == OA_ENTER)
        match_bases(construct, reach);
}
