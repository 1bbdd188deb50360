/* The snapshot: all that is known about an observed run, in tables of a fixed size, so that a long
 * run needs no more memory than a short one. Pages that hold no record are never touched.
 *
 * The library cannot read DWARF or write JSON. It hands a copy of the snapshot to the ompalloc
 * command of its own version, which makes the report; so records name each other by index.
 *
 * One lock guards everything here. */
#ifndef OA_OBSERVE_SNAPSHOT_H
#define OA_OBSERVE_SNAPSHOT_H

#include <limits.h>
#include <ompalloc/descriptor.h>
#include <string.h>

#include "heap/heap.h"
#include "machine/unwind.h"

enum {
    OA_SNAPSHOT_ALLOCATORS = 4096,
    OA_SNAPSHOT_STACKS = 16384,
    OA_SNAPSHOT_SITES =
        OA_SNAPSHOT_STACKS + OA_SNAPSHOT_ALLOCATORS, /* each stats has one without a stack */
    OA_SNAPSHOT_MODULES = 256,
    OA_SNAPSHOT_VARIABLES = 4096,
    OA_SNAPSHOT_PROBLEMS = 100,
    OA_SNAPSHOT_NODES = 64,
    OA_SNAPSHOT_TIERS = 32,
    OA_SNAPSHOT_MOMENTS = 256,
    OA_SNAPSHOT_SAMPLES = 16384,
    OA_SAMPLE_TOUCHES = 31,
    OA_SNAPSHOT_PHASES = 64,
    OA_SNAPSHOT_COLUMNS = 512,
    OA_SNAPSHOT_CAUSES = 16,
    OA_CAUSE_LIMIT = OA_SNAPSHOT_CAUSES - 1, /* the other causes are values of oa_status */
    OA_STACK_DEPTH = 12,
    OA_NAME_SIZE = 64
};

/* Less than this is not worth a place of its own: it stays in the CPU's caches. */
#define OA_LEAST_ARRAY (64 * OA_KIB)

/* Return addresses, innermost first, up to the first zero. */
struct oa_stack {
    uintptr_t addresses[OA_STACK_DEPTH];
    uint8_t modules[OA_STACK_DEPTH];
};

/* A loaded file. The first stands for unknown ones. */
struct oa_module {
    uintptr_t bias;
    char path[1024];
};

/* Bytes are counted as they were requested. */
struct oa_counts {
    int64_t live, peak, allocations, frees;
};

/* Where an allocator's live bytes lay at one moment. */
struct oa_spread {
    int64_t live, untouched, on_device;
    int64_t nodes[OA_SNAPSHOT_NODES]; /* in the order of the snapshot's node_numbers */
};

struct oa_refusals {
    int64_t count, bytes;
};

/* An allocator; or several, if one line creates and destroys the same again and again. The first
 * stats stands for all that found the table full. */
struct oa_stats {
    struct oa_descriptor traits; /* with the latest handle */
    char name[OA_NAME_SIZE], space[OA_NAME_SIZE];
    struct oa_stack creator;
    uint32_t tier, spare_site, instances;
    uint64_t limit; /* of its space, or UINT64_MAX */
    struct oa_refusals refusals[OA_SNAPSHOT_CAUSES];
    int64_t highest_peak;
    struct oa_spread widest;

    /* The rest is about the latest instance, and is of no use outside the process. */
    struct oa_counts folded, earlier;
    struct oa_refusals earlier_refusals;
    struct oa_spread spread;
    unsigned surveys, retries[2];
    oa_pool_list *pools;       /* NULL once it is destroyed */
    atomic_size_t *space_used; /* NULL unless there is a limit */
};

/* A call stack, with the allocator that it asked and the one that served it. */
struct oa_site {
    struct oa_stack stack;
    uint32_t asked, served;
    unsigned cause; /* why the first did not serve; they are the same if none did */
    struct oa_refusals failed;
    struct oa_refusals missed, missed_live; /* see misses.h; the first includes the second */
    struct oa_counts folded, settled;
    int64_t inherited_bytes, inherited_blocks; /* from before a fork */
    _Atomic int64_t largest;                   /* block of a tuning run; relaxed, and only a hint */
    uint32_t column;                           /* in the phases, plus one; or zero */
    uint32_t survey;                           /* the latest that has looked at its blocks */
    bool is_in_survey;                         /* and whether that one fills in its spread */
};

/* What a thread was about to read or write, of one site's blocks or of other memory. */
struct oa_touch {
    uintptr_t address; /* one among them */
    uint16_t site;     /* zero for memory that is not the heap's */
    uint16_t bytes;
    int16_t node;     /* of that address; negative if it is not known */
    uint8_t position; /* of that address in its block, in 256ths; zero in a slab */
};

/* See heat.h. Threads write these without the lock, so a reader checks every index. */
struct oa_sample {
    uint32_t thread; /* in the order of their creation */
    int cpu;
    uint32_t count;
    struct oa_touch touches[OA_SAMPLE_TOUCHES];
};

/* Why a snapshot is handed over. */
enum oa_ending { OA_ENDED_BY_EXIT, OA_ENDED_BY_SIGNAL, OA_ENDED_ABRUPTLY, OA_STILL_RUNNING };

/* A variable in map clauses, on one device. The first stands for all that found the table full. */
struct oa_variable {
    char text[320], remark[24]; /* see oa_private_note_variable */
    int device;
    int64_t largest, counts[3], bytes[3]; /* by enum oa_variable_event */
};

enum oa_problem_kind { OA_DOUBLE_FREE, OA_WRONG_ALLOCATOR, OA_OVERRUN, OA_NOT_A_BLOCK };

struct oa_problem {
    enum oa_problem_kind kind;
    uint32_t site;  /* that allocated the block, or zero */
    uint64_t given; /* the handle of the wrong allocator, or zero */
    int64_t size, count;
    struct oa_stack found_at, freed_at;
};

/* The memory of one space over time: the most that was live in each interval. */
struct oa_tier_line {
    char space[OA_NAME_SIZE];
    int64_t live, moments[OA_SNAPSHOT_MOMENTS];
};

struct oa_snapshot {
    char version[32];
    uint64_t size;

    char program[256], run[48], job[24];
    char path[PATH_MAX]; /* of the report; empty for text on stderr */
    int process, rank;   /* the rank is negative if there is none */
    int signal;          /* that ended the run, or zero */
    int only_problem;    /* unless it is negative, this one is to be told, and nothing else */
    enum oa_ending ending;
    bool checked;
    bool has_plan;
    bool is_tuning; /* the report is for ompalloc tune */

    int64_t elapsed, interval; /* nanoseconds */
    int64_t live, peak;

    uint32_t moment_count, tier_count, node_count, allocator_count, site_count, module_count,
        variable_count, problem_count, phase_count, column_count;
    _Atomic uint64_t samples_offered;
    int node_numbers[OA_SNAPSHOT_NODES];
    struct oa_tier_line tiers[OA_SNAPSHOT_TIERS];
    struct oa_problem problems[OA_SNAPSHOT_PROBLEMS];
    struct oa_module modules[OA_SNAPSHOT_MODULES];
    struct oa_stats allocators[OA_SNAPSHOT_ALLOCATORS];
    struct oa_site sites[OA_SNAPSHOT_SITES + 1]; /* zero is no site */
    struct oa_spread site_spreads[OA_SNAPSHOT_SITES + 1];
    struct oa_variable variables[OA_SNAPSHOT_VARIABLES];
    int64_t phases[OA_SNAPSHOT_PHASES][OA_SNAPSHOT_COLUMNS]; /* see phases.h */
    struct oa_sample samples[OA_SNAPSHOT_SAMPLES];
};

/* NULL until something is observed. It is set under the lock, before any stats exists. */
extern OA_HIDDEN struct oa_snapshot *oa_snapshot;
extern OA_HIDDEN oa_mutex oa_snapshot_lock;

static inline uint32_t oa_stats_index(const struct oa_stats *stats)
{
    return (uint32_t)(stats - oa_snapshot->allocators);
}

/* These two read only what never changes in a site, and need no lock. */

static inline uint32_t oa_site_hash(const struct oa_site *site)
{
    return (uint32_t)(oa_hash_addresses(site->stack.addresses, OA_STACK_DEPTH) >> 32) + site->asked;
}

static inline bool oa_is_same_site(const struct oa_site *site, const struct oa_site *like)
{
    return site->asked == like->asked && site->served == like->served &&
           site->cause == like->cause &&
           memcmp(site->stack.addresses, like->stack.addresses, sizeof like->stack.addresses) == 0;
}

static inline size_t oa_samples_kept(const struct oa_snapshot *snapshot)
{
    /* Relaxed: see struct oa_sample. */
    return oa_min(atomic_load_explicit(&snapshot->samples_offered, memory_order_relaxed),
                  OA_SNAPSHOT_SAMPLES);
}

/* A refused request may be of any size. */
static inline int64_t oa_add_saturating(int64_t sum, size_t more)
{
    return __builtin_add_overflow(sum, more, &sum) ? INT64_MAX : sum;
}

static inline struct oa_refusals oa_stats_refusals(const struct oa_stats *stats)
{
    struct oa_refusals all = {0};
    for (size_t cause = 0; cause < OA_SNAPSHOT_CAUSES; cause++) {
        all.count += stats->refusals[cause].count;
        all.bytes = oa_add_saturating(all.bytes, (size_t)stats->refusals[cause].bytes);
    }
    return all;
}

/* False once half of the sites are taken, as by recursion, or for a small block a quarter. The rest
 * are kept for single frames. */
bool oa_snapshot_has_room_for_stacks(bool is_small);

/* All of these need the lock. */

/* False without memory. */
bool oa_snapshot_open(void);

/* The stats for a new allocator, which LIKE describes up to its creator. */
struct oa_stats *oa_snapshot_stats(const struct oa_stats *like, oa_pool_list *pools);

/* The site with LIKE's addresses, allocators and cause. Unless it is to ADD one, zero for none. */
uint32_t oa_snapshot_site(const struct oa_site *like, bool add);

/* Changes a tier's live bytes by DELTA, after they were HIGH above their last value. */
void oa_snapshot_advance(uint32_t tier, int64_t delta, int64_t high);

/* In a forked child, starts the history afresh from the blocks that are live. */
void oa_snapshot_restart(void);

/* Writes the tables, as far as they are in use, at their offsets in a file of its size. */
bool oa_snapshot_write(int file);

#endif
