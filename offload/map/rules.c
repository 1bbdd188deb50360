/* A mapping that only has its count changed is unlocked at once. The others stay locked until all
 * the directive's copies are done and its pointers attached, so that another thread sees a deep
 * copy either whole or not at all, and a device that queues its work is waited for only once. */
#include "offload/map/rules.h"

#include <inttypes.h>

#include "offload/map/private.h"
#include "offload/map/resolve.h"
#include "offload/map/transfer.h"
#include "offload/observe/observe.h"

#define EACH_USE(use, construct)                                                                   \
    for (struct oa_use * (use) = (construct)->uses;                                                \
         (use) < (construct)->uses + (construct)->use_count; (use)++)

static __attribute__((cold)) void tell_counts(const struct oa_construct *construct,
                                              const struct oa_use *use, const char *verb)
{
    const struct oa_item *item = construct->sorted[use->first];
    if (item->role == OA_DATA)
        oa_construct_tell(
            construct, verb, item, " at 0x%" PRIxPTR "; count %" PRIu32 ", hold count %" PRIu32,
            item->begin + item->shift, oa_mapping_count(use->mapping, OA_DYNAMIC_COUNT),
            oa_mapping_count(use->mapping, OA_HOLD_COUNT));
}

static void unlock(struct oa_use *use)
{
    use->is_locked = false;
    oa_mapping_unlock(use->mapping);
}

static inline void remove_mapping(const struct oa_construct *construct, struct oa_mapping *mapping)
{
    OA_OBSERVED(NULL, oa_mapping_remove(construct->target->table, mapping), OA_RELEASE,
                &construct->target->device, .host = mapping->host.begin, .address = mapping->device,
                .name = atomic_load_explicit(&mapping->name, memory_order_relaxed),
                .size = oa_range_size(mapping->host));
}

/* Lets go of every mapping that is still locked, once its copies are done. */
static void conclude(struct oa_construct *construct)
{
    oa_construct_finish(construct);
    EACH_USE (use, construct) {
        if (use->is_ending)
            remove_mapping(construct, use->mapping);
        else if (use->is_locked)
            unlock(use);
    }
}

/* ---- Entering ---- */

static void count_in(struct oa_construct *construct, struct oa_use *use)
{
    for (enum oa_count which = 0; which < OA_COUNTS; which++) {
        uint32_t count = oa_mapping_count(use->mapping, which);
        if (use->counts_in[which] && count != OA_FOREVER)
            oa_mapping_set_count(use->mapping, which, count + 1);
    }
    use->mapping->holders += construct->is_region;
    if (oa_tells(use->is_new ? OA_TELL_CHANGES : OA_TELL_FOUND))
        tell_counts(construct, use, use->is_new ? "creates" : "finds");
    if (!use->is_new && !(use->types & (OA_MAP_ALWAYS | OA_MAP_ATTACH)))
        unlock(use);
}

OA_INLINE void copy_in(struct oa_construct *construct)
{
    oa_resolve(construct, count_in);
    if (oa_may_have_private_copies(construct))
        oa_private_copies_make(construct);
    EACH_USE (use, construct) {
        if (use->is_locked && (use->types & OA_MAP_TO))
            oa_transfer_items(construct, use, use->is_new ? OA_MAP_TO : OA_MAP_TO | OA_MAP_ALWAYS);
        if (use->types & OA_MAP_ATTACH)
            oa_transfer_pointers(construct, use);
    }
}

void oa_map_enter(struct oa_construct *construct)
{
    copy_in(construct);
    conclude(construct);
}

void oa_map_enter_and_hold(struct oa_construct *construct)
{
    copy_in(construct);
}

/* ---- Leaving ---- */

static void count_out(struct oa_construct *construct, struct oa_use *use)
{
    for (enum oa_count which = 0; which < OA_COUNTS; which++) {
        uint32_t count = oa_mapping_count(use->mapping, which);
        bool deletes = which == OA_DYNAMIC_COUNT && (use->types & OA_MAP_DELETE);
        if (use->counts_in[which] && count != OA_FOREVER && count != 0)
            oa_mapping_set_count(use->mapping, which, deletes ? 0 : count - 1);
    }
    use->is_ending = !oa_mapping_is_counted(use->mapping);
    if (oa_tells(use->is_ending ? OA_TELL_CHANGES : OA_TELL_FOUND))
        tell_counts(construct, use, use->is_ending ? "removes" : "keeps");
    if (use->is_ending)
        oa_mapping_begin_leaving(use->mapping);
    else if (!(use->types & OA_MAP_ALWAYS))
        unlock(use);
}

static void copy_out(struct oa_construct *construct)
{
    EACH_USE (use, construct)
        if (use->is_locked && (use->types & OA_MAP_FROM))
            oa_transfer_items(construct, use,
                              use->is_ending ? OA_MAP_FROM : OA_MAP_FROM | OA_MAP_ALWAYS);
    conclude(construct);
}

void oa_map_exit(struct oa_construct *construct)
{
    oa_resolve(construct, count_out);
    copy_out(construct);
}

void oa_map_exit_region(struct oa_construct *construct)
{
    EACH_USE (use, construct) {
        oa_mapping_lock(use->mapping);
        use->is_locked = true;
        use->mapping->holders--;
        /* Another thread may have deleted it while the region ran. */
        if (oa_mapping_is_counted(use->mapping))
            count_out(construct, use);
        else
            unlock(use);
    }
    copy_out(construct);
}

void oa_map_exit_held_region(struct oa_construct *construct)
{
    /* Nobody else has seen a new mapping, so it is sure to end here. */
    EACH_USE (use, construct) {
        if (use->is_locked && (use->types & OA_MAP_FROM))
            oa_transfer_items(construct, use,
                              use->is_new ? OA_MAP_FROM : OA_MAP_FROM | OA_MAP_ALWAYS);
    }
    oa_construct_finish(construct);
    struct oa_use *kept = construct->uses;
    EACH_USE (use, construct) {
        if (use->is_new) {
            use->mapping->holders--;
            count_out(construct, use);
            remove_mapping(construct, use->mapping);
            continue;
        }
        if (use->is_locked)
            unlock(use);
        use->types &= ~OA_MAP_ALWAYS;
        *kept++ = *use;
    }
    construct->use_count = (uint32_t)(kept - construct->uses);
    oa_map_exit_region(construct);
}

/* ---- Updating ---- */

static void move(struct oa_construct *construct, struct oa_use *use)
{
    if (use->types & OA_MAP_TO)
        oa_transfer_items(construct, use, OA_MAP_TO);
    if (use->types & OA_MAP_FROM)
        oa_transfer_items(construct, use, OA_MAP_FROM);
}

void oa_map_update(struct oa_construct *construct)
{
    oa_resolve(construct, move);
    conclude(construct);
}
