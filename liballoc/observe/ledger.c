#include "config.h"

#include "observe/ledger.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "machine/system.h"

enum { FIRST_INTERVAL = 1000000, SITE_SLOTS = 2 * OA_LEDGER_STACKS };

struct oa_ledger *oa_ledger;
oa_mutex oa_ledger_lock = OA_MUTEX_INITIALIZER;

static uint16_t site_slots[SITE_SLOTS];
static atomic_uint stack_count; /* rare, so sequentially consistent; written under the lock */
static int64_t start_time;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* ---- Allocators and sites ---- */

/* The last tier takes all that find the table full. */
static uint32_t tier_named(const char space[static OA_NAME_SIZE])
{
    uint32_t tier = 0;
    while (tier < oa_ledger->tier_count && strcmp(oa_ledger->tiers[tier].space, space) != 0)
        tier++;
    if (tier == OA_LEDGER_TIERS)
        return tier - 1;
    if (tier == oa_ledger->tier_count) {
        static const char other[OA_NAME_SIZE] = "other";
        memcpy(oa_ledger->tiers[oa_ledger->tier_count++].space,
               tier + 1 < OA_LEDGER_TIERS ? space : other, OA_NAME_SIZE);
    }
    return tier;
}

static struct oa_watch *add_watch(const struct oa_watch *like)
{
    uint32_t index = oa_ledger->watch_count++;
    struct oa_watch *watch = &oa_ledger->watches[index];
    *watch = *like;
    watch->spare_site = oa_ledger->site_count++;
    oa_ledger->sites[watch->spare_site] = (struct oa_site){.asked = index, .served = index};
    return watch;
}

static bool is_vacant_twin(const struct oa_watch *watch, const struct oa_watch *like)
{
    /* The fb_data may be a new handle each time too. */
    struct oa_descriptor traits = like->traits;
    traits.handle = watch->traits.handle;
    traits.fallback_allocator = watch->traits.fallback_allocator;
    return !watch->accounts && watch->creator.addresses[0] == like->creator.addresses[0] &&
           memcmp(&watch->traits, &traits, sizeof traits) == 0 &&
           strcmp(watch->name, like->name) == 0 && strcmp(watch->space, like->space) == 0;
}

struct oa_watch *oa_ledger_watch(const struct oa_watch *like, oa_account_list *accounts)
{
    uint32_t index = 1;
    while (index < oa_ledger->watch_count && !is_vacant_twin(&oa_ledger->watches[index], like))
        index++;
    if (index == OA_LEDGER_WATCHES) {
        oa_ledger->watches[0].tier = tier_named(oa_ledger->watches[0].space);
        oa_ledger->watches[0].instances++;
        return &oa_ledger->watches[0];
    }
    struct oa_watch *watch =
        index < oa_ledger->watch_count ? &oa_ledger->watches[index] : add_watch(like);
    watch->traits = like->traits;
    watch->tier = tier_named(like->space);
    watch->accounts = accounts;
    watch->instances++;
    return watch;
}

static bool is_same_site(const struct oa_site *site, const struct oa_site *like)
{
    return site->asked == like->asked && site->served == like->served &&
           site->cause == like->cause &&
           memcmp(site->stack.addresses, like->stack.addresses, sizeof like->stack.addresses) == 0;
}

bool oa_ledger_has_room_for_stacks(void)
{
    return stack_count < OA_LEDGER_STACKS / 2;
}

uint32_t oa_ledger_site(const struct oa_site *like, bool add)
{
    uint64_t hash = like->asked;
    for (size_t i = 0; i < OA_STACK_DEPTH; i++)
        hash = (hash + like->stack.addresses[i]) * UINT64_C(0x9e3779b97f4a7c15);
    size_t slot = (hash >> 32) % SITE_SLOTS;
    for (; site_slots[slot] != 0; slot = (slot + 1) % SITE_SLOTS)
        if (is_same_site(&oa_ledger->sites[site_slots[slot]], like))
            return site_slots[slot];
    if (stack_count == OA_LEDGER_STACKS)
        return oa_ledger->watches[like->served].spare_site;
    if (!add)
        return 0;
    stack_count++;
    oa_ledger->sites[oa_ledger->site_count] = *like;
    return site_slots[slot] = (uint16_t)oa_ledger->site_count++;
}

/* ---- Time ---- */

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void double_interval(void)
{
    for (uint32_t tier = 0; tier < oa_ledger->tier_count; tier++) {
        int64_t *moments = oa_ledger->tiers[tier].moments;
        for (size_t i = 0; i < OA_LEDGER_MOMENTS; i++)
            moments[i] = 2 * i < OA_LEDGER_MOMENTS ? larger(moments[2 * i], moments[2 * i + 1]) : 0;
    }
    oa_ledger->moment_count /= 2;
    oa_ledger->interval *= 2;
}

void oa_ledger_advance(uint32_t tier, int64_t delta, int64_t high)
{
    struct oa_ledger *ledger = oa_ledger;
    ledger->elapsed = now() - start_time;
    // NOLINTBEGIN(clang-analyzer-security.ArrayBound): the count ends between 1 and
    // OA_LEDGER_MOMENTS
    while (ledger->moment_count * ledger->interval <= ledger->elapsed) {
        if (ledger->moment_count == OA_LEDGER_MOMENTS)
            double_interval();
        for (uint32_t each = 0; each < ledger->tier_count; each++)
            ledger->tiers[each].moments[ledger->moment_count] = larger(ledger->tiers[each].live, 0);
        ledger->moment_count++;
    }
    struct oa_tier_line *line = &ledger->tiers[tier];
    int64_t *moment = &line->moments[ledger->moment_count - 1];
    *moment = larger(*moment, line->live + high);
    // NOLINTEND(clang-analyzer-security.ArrayBound)
    ledger->peak = larger(ledger->peak, ledger->live + high);
    line->live += delta;
    ledger->live += delta;
}

/* ---- The whole ---- */

bool oa_ledger_open(void)
{
    if (oa_ledger)
        return true;
    size_t size = oa_round_up(sizeof *oa_ledger, oa_page_size());
    struct oa_ledger *ledger = oa_map_pages(size, 1);
    if (!ledger)
        return false;
    oa_advise_huge_pages(ledger, size, false);
    strcpy(ledger->version, PACKAGE_VERSION);
    ledger->size = sizeof *ledger;
    ledger->interval = FIRST_INTERVAL;
    ledger->site_count = ledger->module_count = ledger->variable_count = 1;
    start_time = now();
    oa_ledger = ledger;
    add_watch(
        &(struct oa_watch){.name = "further allocators", .space = "other", .limit = UINT64_MAX});
    return true;
}

void oa_ledger_restart(void)
{
    struct oa_ledger *ledger = oa_ledger;
    for (uint32_t i = 1; i < ledger->site_count; i++) {
        struct oa_site *site = &ledger->sites[i];
        site->inherited_blocks += site->folded.allocations - site->folded.frees;
        site->failed = (struct oa_refusals){0};
        site->inherited_bytes = site->folded.live;
        site->folded = (struct oa_counts){.live = site->folded.live, .peak = site->folded.live};
    }
    for (uint32_t i = 0; i < ledger->watch_count; i++) {
        struct oa_watch *watch = &ledger->watches[i];
        watch->highest_peak = watch->folded.peak = watch->folded.live;
        watch->earlier = (struct oa_counts){0};
        watch->earlier_refusals = (struct oa_refusals){0};
        watch->widest = watch->spread = (struct oa_spread){0};
        memset(watch->refusals, 0, sizeof watch->refusals);
    }
    for (uint32_t i = 0; i < ledger->variable_count; i++) {
        memset(ledger->variables[i].counts, 0, sizeof ledger->variables[i].counts);
        memset(ledger->variables[i].bytes, 0, sizeof ledger->variables[i].bytes);
    }
    for (uint32_t i = 0; i < ledger->tier_count; i++)
        memset(ledger->tiers[i].moments, 0, sizeof ledger->tiers[i].moments);
    ledger->peak = ledger->live;
    ledger->problem_count = ledger->moment_count = 0;
    ledger->interval = FIRST_INTERVAL;
    start_time = now();
}

static bool write_part(int file, const void *start, const void *end)
{
    ssize_t size = (const char *)end - (const char *)start;
    return pwrite(file, start, (size_t)size, (const char *)start - (const char *)oa_ledger) == size;
}

bool oa_ledger_write(int file)
{
    const struct oa_ledger *ledger = oa_ledger;
    /* The kernel would refuse with a signal that ends the program. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof *ledger) {
        errno = EFBIG;
        return false;
    }
    return ftruncate(file, sizeof *ledger) == 0 &&
           write_part(file, ledger, ledger->modules + ledger->module_count) &&
           write_part(file, ledger->watches, ledger->watches + ledger->watch_count) &&
           write_part(file, ledger->sites, ledger->sites + ledger->site_count) &&
           write_part(file, ledger->variables, ledger->variables + ledger->variable_count);
}
