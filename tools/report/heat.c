#include "heat.h"

#include <stdlib.h>

#include "values.h"

enum {
    POSITIONS = 256,
    ENOUGH_TOUCHES = 8,
    /* Threads that meet within this many bytes cannot each have their own pages. */
    CLOSE = 256 << 10
};

struct touch {
    struct oa_touch what;
    uint32_t thread;
    int cpu;
    int worker; /* the thread's number among the workers, or negative */
};

/* The workers are the threads that do a fair part of the work, in the order of their creation. That
 * is the order in which a team's threads divide a loop. */
struct heat {
    const struct oa_topology *topology;
    size_t count;
    int workers;
    struct touch touches[]; /* by site, and then by address */
};

static int by_thread(const void *first, const void *second)
{
    const struct touch *a = first, *b = second;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static int by_place(const void *first, const void *second)
{
    const struct oa_touch *a = &((const struct touch *)first)->what,
                          *b = &((const struct touch *)second)->what;
    return a->site != b->site ? a->site - b->site
                              : (a->address > b->address) - (a->address < b->address);
}

/* The bytes of the touches from FIRST on that are of its thread. Sets *END. */
static int64_t work_of_thread(const struct heat *heat, size_t first, size_t *end)
{
    int64_t bytes = 0;
    for (*end = first;
         *end < heat->count && heat->touches[*end].thread == heat->touches[first].thread; ++*end)
        bytes += heat->touches[*end].what.bytes;
    return bytes;
}

/* The first thread has the serial parts too, and so is no measure for the others. */
static void number_workers(struct heat *heat)
{
    qsort(heat->touches, heat->count, sizeof *heat->touches, by_thread);
    int64_t most = 0;
    for (size_t i = 0, end; i < heat->count; i = end) {
        int64_t work = work_of_thread(heat, i, &end);
        most = larger(most, heat->touches[i].thread == 0 ? work / 16 : work);
    }
    for (size_t i = 0, end; i < heat->count;) {
        int worker = work_of_thread(heat, i, &end) >= most / 4 ? heat->workers++ : -1;
        for (; i < end; i++)
            heat->touches[i].worker = worker;
    }
}

/* A loop that streams through memory has many bytes for its instructions, and is slow, so it has
 * many samples too. It would count twice over if a sample could weigh more than this. */
enum { FULL_SAMPLE = 512 };

static void add_sample(struct heat *heat, const struct oa_sample *sample)
{
    size_t count = oa_min(sample->count, OA_SAMPLE_TOUCHES), bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += sample->touches[i].bytes;
    for (size_t i = 0; i < count; i++) {
        struct touch *touch = &heat->touches[heat->count++];
        *touch = (struct touch){sample->touches[i], sample->thread, sample->cpu, -1};
        touch->what.bytes =
            (uint16_t)(touch->what.bytes * (size_t)FULL_SAMPLE / oa_max(bytes, FULL_SAMPLE));
    }
}

struct heat *heat_open(const struct oa_snapshot *snapshot, const struct oa_topology *topology)
{
    size_t samples = oa_samples_kept(snapshot);
    struct heat *heat =
        allocate_or_exit(sizeof *heat + samples * OA_SAMPLE_TOUCHES * sizeof(struct touch));
    *heat = (struct heat){.topology = topology};
    for (size_t i = 0; i < samples; i++)
        add_sample(heat, &snapshot->samples[i]);
    number_workers(heat);
    qsort(heat->touches, heat->count, sizeof *heat->touches, by_place);
    return heat;
}

/* The first touch that does not come before this place. */
static const struct touch *find(const struct heat *heat, uint32_t site, uintptr_t address)
{
    struct touch wanted = {.what = {.address = address, .site = (uint16_t)site}};
    size_t low = 0, high = heat->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (by_place(&heat->touches[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return &heat->touches[low];
}

/* Whether the touch lies in its worker's part of the block, give or take a twelfth of the block. */
static bool is_in_own_part(const struct heat *heat, const struct touch *touch, int position)
{
    int start = touch->worker * POSITIONS / heat->workers,
        end = (touch->worker + 1) * POSITIONS / heat->workers;
    return position >= start - POSITIONS / 12 && position <= end + POSITIONS / 12;
}

/* START and SIZE are those of a static array, or zero. */
static void add_heat(json_t *row, const struct heat *heat, const struct touch *first,
                     const struct touch *end, uintptr_t start, size_t size)
{
    const struct oa_topology *topology = heat->topology;
    int64_t all = 0, local = 0, remote = 0, by_others = 0, in_own_part = 0, close = 0, mixed = 0;
    for (const struct touch *touch = first; touch < end; touch++) {
        const struct oa_touch *what = &touch->what;
        all += what->bytes;
        if (what->node >= 0 && topology->node_count > 0)
            *(oa_is_local_node(topology, oa_topology_locality(topology, touch->cpu), what->node)
                  ? &local
                  : &remote) += what->bytes;
        /* The first worker also has the serial loops, over the whole block. */
        int position =
            size > 0 ? (int)((what->address - start) / (size / POSITIONS + 1)) : what->position;
        by_others += touch->worker > 0;
        in_own_part += touch->worker > 0 && is_in_own_part(heat, touch, position);
        bool is_close = touch > first && what->address - touch[-1].what.address < CLOSE;
        close += is_close;
        mixed += is_close && touch->thread != touch[-1].thread;
    }
    bool is_divided = by_others >= ENOUGH_TOUCHES / 2 && in_own_part >= by_others - by_others / 8;
    bool is_shared = !is_divided && by_others > 0 && close >= ENOUGH_TOUCHES && mixed > close / 4;
    set_count(row, "samples", end - first);
    set_count(row, "accesses", all);
    set_count(row, "local_accesses", local);
    set_count(row, "remote_accesses", remote);
    set_count(row, "divided_accesses", is_divided ? all : 0);
    set_count(row, "shared_accesses", is_shared ? all : 0);
}

void add_heat_of_site(json_t *row, const struct heat *heat, uint32_t site)
{
    add_heat(row, heat, find(heat, site, 0), find(heat, site + 1, 0), 0, 0);
}

void add_heat_of_range(json_t *row, const struct heat *heat, uintptr_t start, size_t size)
{
    add_heat(row, heat, find(heat, 0, start), find(heat, 0, start + size), start, size);
}
