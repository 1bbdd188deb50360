#include "allocator/plan.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "allocator/observed.h"
#include "allocator/plan_lookup.h"
#include "allocator/precedence.h"
#include "base/settings.h"
#include "machine/object.h"
#include "observe/command.h"
#include "observe/launch.h"

enum { KNOWN_BITS = 16, MOST_NAMED = 10 };

bool oa_has_plan;
uint64_t oa_unplanned_default;

static struct rule {
    uint64_t handle, when_denied;
    atomic_bool has_matched; /* relaxed: it guards no data */
} rules[OA_PLAN_RULES];

/* SIZE_MAX until the plan is loaded. Stored with release and loaded with acquire, so that the rules
 * are seen with it. */
static atomic_size_t min_size = SIZE_MAX;

/* Set before malloc asks. */
static uint64_t malloc_allocator;
static size_t malloc_min_size;

static pid_t process; /* that has loaded the plan */

/* The lock guards these three. */
static oa_mutex lock = OA_MUTEX(OA_RANK_PLAN);
static const struct oa_plan_table *table;
static unsigned long long loads_seen;
static long faults_of_children; /* the command's are no sign that the program has run others */

/* The high bits of a stack's hash, with its rule in the low ones. Relaxed: each is whole in itself.
 */
static _Atomic uint64_t known_stacks[1 << KNOWN_BITS];

/* ---- Loading ---- */

static uint64_t create_named(struct oa_descriptor traits, const char *name)
{
    uint64_t handle;
    traits.handle = 0;
    if (oa_handle_create(&traits, NULL, &handle) != OA_OK)
        return OA_NULL_HANDLE;
    oa_allocator_rename(oa_handle_find(handle), name);
    return handle;
}

void oa_plan_expect(void)
{
    static const char name[] = "omp_default_mem_alloc";
    if (oa_setting_text(OA_SETTING_PLAN).length + oa_setting_text(OA_SETTING_PLACE).length == 0)
        return;
    /* The last resort needs a handle that can be bound. It has one if the default is mapped. */
    struct oa_descriptor traits = oa_handle_find(OA_DEFAULT_HANDLE)->descriptor;
    if (oa_handle_last_resort()->descriptor.handle != OA_DEFAULT_HANDLE)
        oa_unplanned_default = create_named(traits, name);
    else if (oa_handle_redefine(&traits) && oa_allocator_rename(oa_handle_last_resort(), name))
        oa_unplanned_default = oa_handle_last_resort()->descriptor.handle;
    oa_has_plan = oa_unplanned_default != OA_NULL_HANDLE;
    if (!oa_has_plan)
        oa_warn("the plan is ignored: there is no memory for it");
}

/* A block that is denied its space is still spread as its rule says. */
static bool make_allocators(const struct oa_plan_rule *written, struct rule *rule)
{
    struct oa_descriptor ordinary = written->traits;
    ordinary.space = OA_SPACE_DEFAULT;
    rule->handle = create_named(written->traits, written->name);
    rule->when_denied = create_named(ordinary, "plan: no room");
    if (rule->handle == OA_NULL_HANDLE || rule->when_denied == OA_NULL_HANDLE)
        return false;
    oa_precedence_add(oa_handle_find(rule->handle));
    return true;
}

static long children_faults(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_CHILDREN, &usage) == 0 ? usage.ru_minflt : 0;
}

static bool is_placed_already(const struct oa_plan_range *range)
{
    for (const struct oa_plan_range *other = table->ranges; other < range; other++)
        if (other->start == range->start && table->frames[other->frame].is_static)
            return true;
    return false;
}

static void place_static_arrays(uint32_t first_range)
{
    for (const struct oa_plan_range *range = table->ranges + first_range;
         range < table->ranges + table->range_count; range++) {
        if (!table->frames[range->frame].is_static || is_placed_already(range))
            continue;
        size_t rule = 0;
        while (table->rules[rule].first_frame != range->frame)
            rule++;
        atomic_store_explicit(&rules[rule].has_matched, true, memory_order_relaxed);
        oa_precedence_place_static(rule, range->start, range->end);
    }
}

bool oa_plan_load(void)
{
    if (!oa_has_plan || process != 0)
        return atomic_load_explicit(&min_size, memory_order_acquire) != SIZE_MAX;
    process = getpid();
    oa_command_prepare();
    oa_unwind_prepare();
    int file;
    unsigned long long loads = oa_objects_loaded();
    struct oa_plan_table *first = oa_plan_table_open(&file);
    if (!first || !oa_plan_table_complete(first, file, NULL) || first->rule_count == 0)
        return false;
    for (uint32_t i = 0; i < first->rule_count; i++) {
        if (!make_allocators(&first->rules[i], &rules[i])) {
            oa_warn("the plan is ignored: there is no memory for it");
            return false;
        }
    }
    oa_lock(&lock);
    table = first;
    loads_seen = loads;
    faults_of_children = children_faults();
    place_static_arrays(0);
    oa_unlock(&lock);
    atomic_store_explicit(&min_size, oa_min(first->min_size, OA_BLOCK_MAX), memory_order_release);
    return true;
}

size_t oa_plan_take_over_malloc(uint64_t allocator, size_t from_size)
{
    malloc_allocator = allocator;
    malloc_min_size = from_size;
    size_t own = atomic_load_explicit(&min_size, memory_order_acquire);
    return allocator == oa_handle_last_resort()->descriptor.handle ? own : oa_min(own, from_size);
}

static bool is_all_found(const struct oa_plan_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!frames[i].is_found)
            return false;
    return true;
}

/* What has not been found may lie in a library that the program has opened since. */
static void search_new_modules(void)
{
    unsigned long long loads = oa_objects_loaded();
    oa_lock(&lock);
    bool is_due = loads != loads_seen && !is_all_found(table->frames, table->frame_count);
    oa_unlock(&lock);
    int file;
    struct oa_plan_table *next = is_due ? oa_plan_table_open(&file) : NULL;
    if (!next)
        return;
    oa_lock(&lock);
    const struct oa_plan_table *old = table;
    long before = children_faults();
    loads_seen = loads;
    if (oa_plan_table_complete(next, file, old)) {
        table = next;
        place_static_arrays(old->range_count);
        oa_plan_table_drop(old);
    }
    faults_of_children += children_faults() - before;
    oa_unlock(&lock);
}

/* ---- Choosing ---- */

static __attribute__((noinline)) size_t look_up(const uintptr_t *addresses, size_t count)
{
    int before = errno;
    /* A forked child may find the loader's list locked. */
    if (getpid() == process)
        search_new_modules();
    oa_lock(&lock);
    size_t rule = oa_plan_rule_for(table, addresses, count);
    oa_unlock(&lock);
    if (rule != OA_NO_RULE)
        atomic_store_explicit(&rules[rule].has_matched, true, memory_order_relaxed);
    errno = before;
    return rule;
}

OA_INLINE size_t rule_for(const void *caller)
{
    uintptr_t addresses[OA_STACK_DEPTH];
    addresses[0] = (uintptr_t)caller;
    size_t count = oa_max(oa_unwind(addresses, OA_STACK_DEPTH, caller), 1);
    uint64_t hash = oa_hash_addresses(addresses, count);
    _Atomic uint64_t *place = &known_stacks[hash >> (64 - KNOWN_BITS)];
    for (int tries = 0;; tries++) {
        uint64_t known = atomic_load_explicit(place, memory_order_relaxed);
        if (OA_LIKELY((known ^ hash) <= UINT16_MAX))
            return known & UINT16_MAX;
        if (known == 0 || tries == 1)
            break;
        place = &known_stacks[(uint16_t)(hash >> 32)];
    }
    size_t rule = look_up(addresses, count);
    atomic_store_explicit(place, (hash & ~(uint64_t)UINT16_MAX) | rule, memory_order_relaxed);
    return rule;
}

struct oa_choice oa_plan_choose(uint64_t handle, size_t size, const struct oa_block *old,
                                const void *caller)
{
    bool is_in_range =
        size >= atomic_load_explicit(&min_size, memory_order_acquire) && size <= OA_BLOCK_MAX;
    size_t index = is_in_range ? rule_for(caller) : OA_NO_RULE;
    if (index == OA_NO_RULE)
        return (struct oa_choice){.handle = handle != OA_PLANNED_MALLOC ? oa_unplanned_default
                                            : size >= malloc_min_size
                                                ? malloc_allocator
                                                : oa_handle_last_resort()->descriptor.handle};
    const struct rule *rule = &rules[index];
    if (old && old->heap->pool->owner == rule->handle)
        size -= oa_min(size, old->size);
    enum oa_grant grant = oa_precedence_request(index, size);
    return (struct oa_choice){grant == OA_DENIED ? rule->when_denied : rule->handle,
                              (uint32_t)index, grant == OA_GRANTED_IN_PART};
}

void *oa_plan_settle(struct oa_choice choice, void *block)
{
    if (choice.is_partial)
        oa_precedence_settle(choice.rule);
    return block;
}

void oa_plan_each_lock(oa_lock_action *action)
{
    action(&lock);
    oa_precedence_each_lock(action);
}

/* ---- Rules that match nothing ---- */

/* Shells, launchers and a script's other programs have the plan too. It is meant for a program in
 * which some of it is found, or else for the one that the user named, if that has run no others. */
static bool is_meant_for_this_program(void)
{
    for (uint32_t i = 0; i < table->frame_count; i++)
        if (table->frames[i].is_found)
            return true;
    const char *run = getenv(OA_RUN_VARIABLE);
    return (!run || strtol(run, NULL, 10) == process) && children_faults() == faults_of_children;
}

/* The first rank speaks for all, and cannot know what the others have allocated. */
__attribute__((destructor)) static void name_idle_rules(void)
{
    int rank = oa_launch_rank();
    if (getpid() != process || rank > 0 || oa_holds_locks())
        return;
    oa_lock(&lock);
    size_t count = table && is_meant_for_this_program() ? table->rule_count : 0, idle = 0;
    for (size_t i = 0; i < count; i++) {
        const struct oa_plan_rule *rule = &table->rules[i];
        bool is_found = is_all_found(&table->frames[rule->first_frame], rule->frame_count);
        if (!atomic_load_explicit(&rules[i].has_matched, memory_order_relaxed) &&
            (!is_found || oa_launch_size() <= 1) && ++idle <= MOST_NAMED)
            oa_warn("%s matched nothing: %s", rule->origin,
                    is_found ? "no block was allocated there, or another rule took it"
                             : "the program has no such place (lines need -g)");
    }
    if (idle > MOST_NAMED)
        oa_warn("%zu more rules matched nothing; tune the program again", idle - MOST_NAMED);
    oa_unlock(&lock);
}
