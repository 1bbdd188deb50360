#include "allocator/precedence.h"

#include "allocator/limits.h"
#include "allocator/placement.h"
#include "allocator/plan_table.h"
#include "heap/central.h"
#include "heap/page_map.h"
#include "observe/launch.h"
#include "provider/preference.h"
#include "provider/spill.h"

/* A block that is granted in part gets fresh pages. A scratch array would pay for them at every
 * step, and so a rule has only a few such blocks. */
enum { MOST_PARTIAL_BLOCKS = 8, MOST_ARRAYS = 1024 };

struct rule {
    struct oa_allocator *allocator;
    size_t room; /* of its space; SIZE_MAX if the rule never gives way */
    struct oa_limit limit;
    size_t static_bytes;
    unsigned partial_blocks;
    atomic_bool is_shut; /* to small blocks; relaxed: it guards no data */
};

struct array {
    struct oa_range range;
    size_t rule, yielded;
};

/* The lock guards what changes after the plan is loaded. */
static oa_mutex lock = OA_MUTEX(OA_RANK_PRECEDENCE);
static struct rule rules[OA_PLAN_RULES];
static struct array arrays[MOST_ARRAYS];
static size_t rule_count, array_count;

static size_t less(size_t amount, size_t taken)
{
    return amount - oa_min(amount, taken);
}

/* False if the kernel places the pages. */
static bool find_policy(const struct oa_descriptor *traits, struct oa_page_policy *policy)
{
    const struct oa_placement *placement = oa_placement_for(traits);
    return placement && oa_placement_policy(placement, policy) == OA_OK &&
           policy->layout != OA_LAYOUT_ANYWHERE;
}

void oa_precedence_add(struct oa_allocator *allocator)
{
    const struct oa_descriptor *traits = &allocator->descriptor;
    struct rule *rule = &rules[rule_count++];
    *rule = (struct rule){.allocator = allocator, .room = SIZE_MAX};
    struct oa_page_policy unused;
    /* The topology is loaded now, and not from inside a malloc. */
    find_policy(traits, &unused);
    if (traits->space == OA_SPACE_DEFAULT || traits->fallback != OA_FALLBACK_DEFAULT_MEM)
        return;
    const struct rule *like = rules;
    while (like < rule &&
           !(like->allocator->yields && like->allocator->descriptor.space == traits->space))
        like++;
    rule->limit = oa_limit_on(traits->space);
    rule->room = like < rule ? like->room
                             : oa_min(oa_share_of_space(traits->space, oa_launch_local_size()),
                                      rule->limit.bytes);
    allocator->yields = rule->room != SIZE_MAX;
}

/* ---- Counting ---- */

static bool are_rivals(const struct rule *a, const struct rule *b)
{
    return b->allocator->yields && a->allocator->descriptor.space == b->allocator->descriptor.space;
}

static void count_central(struct oa_central *central, void *bytes)
{
    /* Relaxed: see oa_central_count. */
    *(size_t *)bytes += atomic_load_explicit(&central->kept_bytes, memory_order_relaxed);
}

/* Of the rule's rivals from FIRST up to END. */
static size_t bytes_held(const struct rule *rule, const struct rule *first, const struct rule *end)
{
    size_t bytes = 0;
    for (const struct rule *each = first; each < end; each++) {
        if (are_rivals(rule, each)) {
            bytes += each->static_bytes;
            oa_pools_visit_centrals(&each->allocator->pools, count_central, &bytes);
        }
    }
    return bytes;
}

/* Less what the program's own allocators have used of a limit. */
static size_t room_of(const struct rule *rule)
{
    const struct oa_limit *limit = &rule->limit;
    return limit->used
               ? oa_min(rule->room,
                        less(limit->bytes, atomic_load_explicit(limit->used, memory_order_relaxed)))
               : rule->room;
}

/* ---- Giving way ---- */

/* The newest extents go first, since they may be untouched yet. Under a limit on ordinary memory
 * there is no policy, and nothing to move. */
static void yield_central(struct oa_central *central, void *context)
{
    size_t *wanted = context;
    const struct oa_provider *provider = central->page_heap->provider;
    const struct oa_page_policy *policy = provider->preference;
    oa_page_heap_lock(central->page_heap);
    for (struct oa_list *link = central->extents.previous; link != &central->extents && *wanted > 0;
         link = link->previous) {
        struct oa_extent *extent = OA_ITEM(link, struct oa_extent, by_age);
        bool is_slab = extent->state == OA_EXTENT_SLAB;
        size_t before = (size_t)extent->yielded_pages * OA_MAP_PAGE;
        if (before >= extent->size || (!is_slab && extent->state != OA_EXTENT_BLOCK))
            continue;
        size_t after =
            is_slab ? extent->size : oa_min(before + oa_round_up(*wanted, OA_MIB), extent->size);
        oa_central_count(extent, -1);
        extent->yielded_pages = (uint32_t)(after / OA_MAP_PAGE);
        oa_central_count(extent, 1);
        *wanted = less(*wanted, after - before);
        if (policy && !policy->is_ordinary) {
            extent->moved = true;
            oa_spill(policy,
                     &(struct oa_range){extent->base, extent->size, provider->page_size,
                                        is_slab ? OA_FOR_SLAB : OA_FOR_BLOCK, false, 0},
                     after);
        }
    }
    oa_page_heap_unlock(central->page_heap);
}

static void yield_array(struct array *array, const struct oa_page_policy *policy, size_t *wanted)
{
    size_t more = oa_min(oa_round_up(*wanted, OA_MIB), array->range.size - array->yielded);
    array->yielded += more;
    rules[array->rule].static_bytes -= more;
    *wanted = less(*wanted, more);
    if (more > 0 && policy && !policy->is_ordinary)
        oa_spill(policy, &array->range, array->yielded);
}

/* Brings the space back within its room, with SIZE more bytes in it, at the cost of the rivals from
 * FIRST on. */
static void make_room(const struct rule *rule, const struct rule *first, size_t size)
{
    size_t wanted = less(bytes_held(rule, rules, rules + rule_count) + size, room_of(rule));
    for (struct rule *each = rules + rule_count; wanted > 0 && each-- > first;) {
        if (!are_rivals(rule, each))
            continue;
        oa_pools_visit_centrals(&each->allocator->pools, yield_central, &wanted);
        struct oa_page_policy policy;
        bool has_policy =
            each->static_bytes > 0 && find_policy(&each->allocator->descriptor, &policy);
        for (size_t i = 0; i < array_count && each->static_bytes > 0; i++)
            if (&rules[arrays[i].rule] == each)
                yield_array(&arrays[i], has_policy ? &policy : NULL, &wanted);
    }
}

static enum oa_grant decide(struct rule *rule, size_t size, bool may_split)
{
    oa_lock(&lock);
    size_t left = less(room_of(rule), bytes_held(rule, rules, rule + 1));
    enum oa_grant grant = left >= size ? OA_GRANTED : OA_DENIED;
    if (grant == OA_DENIED && may_split && left >= OA_MIB &&
        rule->partial_blocks < MOST_PARTIAL_BLOCKS) {
        rule->partial_blocks++;
        grant = OA_GRANTED_IN_PART;
    }
    if (grant != OA_DENIED)
        make_room(rule, rule + 1, size);
    oa_unlock(&lock);
    return grant;
}

/* A thread asks for small blocks in bulk. The amounts vary, so that in a loop over several rules
 * each has its turn. */
enum oa_grant oa_precedence_request(size_t index, size_t size)
{
    static OA_THREAD_LOCAL size_t allowance;
    static OA_THREAD_LOCAL uint16_t turn;
    struct rule *rule = &rules[index];
    if (rule->room == SIZE_MAX)
        return OA_GRANTED;
    if (size > OA_MEDIUM_MAX)
        return decide(rule, size, true);
    if (size >= allowance) {
        turn = (uint16_t)(turn * 25173U + 13849U);
        allowance = OA_MEDIUM_MAX + turn;
        bool is_shut = decide(rule, OA_MEDIUM_MAX, false) == OA_DENIED;
        if (is_shut != atomic_load_explicit(&rule->is_shut, memory_order_relaxed))
            atomic_store_explicit(&rule->is_shut, is_shut, memory_order_relaxed);
    }
    allowance -= size;
    return atomic_load_explicit(&rule->is_shut, memory_order_relaxed) ? OA_DENIED : OA_GRANTED;
}

void oa_precedence_settle(size_t index)
{
    oa_lock(&lock);
    make_room(&rules[index], &rules[index], 0);
    oa_unlock(&lock);
}

/* ---- Static arrays ---- */

void oa_precedence_place_static(size_t index, uintptr_t start, uintptr_t end)
{
    struct rule *rule = &rules[index];
    size_t page = oa_page_size();
    start = start / page * page;
    struct oa_range range = {
        (char *)start, oa_round_up(end, page) - start, page, OA_FOR_BLOCK, false, 0};
    struct oa_page_policy policy;
    bool has_policy = find_policy(&rule->allocator->descriptor, &policy);
    oa_lock(&lock);
    bool is_counted = rule->allocator->yields && array_count < MOST_ARRAYS;
    if (is_counted)
        make_room(rule, rule + 1, range.size);
    if (has_policy && oa_preference_place(&policy, &range) != OA_OK)
        OA_WARN_ONCE("the kernel refuses to place a static array (said only once)");
    if (is_counted) {
        arrays[array_count++] = (struct array){range, index, 0};
        rule->static_bytes += range.size;
        make_room(rule, rule, 0);
    }
    oa_unlock(&lock);
}

void oa_precedence_each_lock(oa_lock_action *action)
{
    action(&lock);
}
