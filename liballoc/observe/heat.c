#include "observe/heat.h"

#include <sched.h>

#include "heap/large.h"
#include "heap/page_map.h"
#include "machine/numa.h"
#include "machine/system.h"

/* Accesses to other memory that lie this close together are taken for one array's. */
enum { NEARBY = 512 };

/* The page map knows only the ends of a large block. So the block is also entered here, for each
 * multiple of the stride that it holds. Nothing is ever removed: an extent's record is always
 * readable, and says whether it still holds the address. Relaxed, for that reason too. */
#define STRIDE (256 * OA_KIB)
enum { INNER_ENTRIES = 1 << 22 };
static _Atomic(struct oa_extent *) *inner_extents;

void oa_heat_start(void)
{
    /* Its first call reads a file. */
    (void)oa_numa_is_single_node();
    inner_extents = oa_map_pages(INNER_ENTRIES * sizeof *inner_extents, 1);
    if (inner_extents)
        oa_advise_huge_pages(inner_extents, INNER_ENTRIES * sizeof *inner_extents, false);
}

bool oa_heat_is_wanted(void)
{
    return inner_extents != NULL;
}

static _Atomic(struct oa_extent *) *inner_entry(uintptr_t address)
{
    return &inner_extents[address / STRIDE % INNER_ENTRIES];
}

void oa_heat_note_block(struct oa_extent *extent)
{
    uintptr_t first = oa_round_up((uintptr_t)extent->base, STRIDE);
    uintptr_t end = (uintptr_t)extent->base + oa_min(extent->size, INNER_ENTRIES * STRIDE);
    for (uintptr_t at = first; inner_extents && at < end; at += STRIDE)
        atomic_store_explicit(inner_entry(at), extent, memory_order_relaxed);
}

static bool holds(const struct oa_extent *extent, uintptr_t address)
{
    return extent && address - (uintptr_t)extent->base < extent->size &&
           (extent->state == OA_EXTENT_BLOCK || extent->state == OA_EXTENT_SLAB);
}

static const struct oa_extent *extent_around(uintptr_t address)
{
    const struct oa_extent *extent =
        atomic_load_explicit(inner_entry(address), memory_order_relaxed);
    if (holds(extent, address))
        return extent;
    if (!oa_page_map_leaf((const void *)address))
        return NULL;
    for (uintptr_t page = address;; page -= OA_MAP_PAGE)
        if ((extent = oa_page_map_get((const void *)page)) || page % STRIDE < OA_MAP_PAGE)
            return holds(extent, address) ? extent : NULL;
}

/* False for the heap's memory that no observed block holds. */
static bool trace(struct oa_touch *touch)
{
    const struct oa_extent *extent = extent_around(touch->address);
    if (!extent)
        return true;
    const struct oa_block_info *info = &extent->info;
    if (extent->state == OA_EXTENT_SLAB) {
        size_t index = oa_slab_index(extent, (const void *)touch->address);
        const struct oa_heap *heap = extent->heap;
        const struct oa_block_info *infos = (const struct oa_block_info *)extent->infos;
        if (!heap || !heap->observer || !infos || index >= extent->block_count)
            return false;
        info = &infos[index];
    } else {
        touch->position =
            (uint8_t)((touch->address - (uintptr_t)extent->base) * 256 / (extent->size | 1));
    }
    /* Relaxed: only the number is wanted. */
    touch->site = (uint16_t)atomic_load_explicit(&info->site, memory_order_relaxed);
    return touch->site != 0;
}

/* Once the table is full, the Nth sample replaces a random one with a chance of the table's size
 * in N. */
struct oa_sample *oa_sample_open(uint32_t thread)
{
    /* Relaxed: see struct oa_sample. */
    uint64_t slot =
        atomic_fetch_add_explicit(&oa_snapshot->samples_offered, 1, memory_order_relaxed);
    if (slot >= OA_SNAPSHOT_SAMPLES) {
        uint64_t mixed = slot * UINT64_C(0x9e3779b97f4a7c15);
        slot = ((mixed ^ mixed >> 31) * UINT64_C(0xbf58476d1ce4e5b9) >> 16) % (slot + 1);
    }
    if (slot >= OA_SNAPSHOT_SAMPLES)
        return NULL;
    struct oa_sample *sample = &oa_snapshot->samples[slot];
    sample->count = 0;
    sample->thread = thread;
    sample->cpu = sched_getcpu();
    return sample;
}

static uintptr_t distance(uintptr_t a, uintptr_t b)
{
    return a > b ? a - b : b - a;
}

void oa_sample_add(struct oa_sample *sample, uintptr_t address, size_t bytes)
{
    struct oa_touch touch = {.address = address, .node = -1}, *like = NULL;
    if (!trace(&touch))
        return;
    size_t count = oa_min(sample->count, OA_SAMPLE_TOUCHES);
    for (struct oa_touch *each = sample->touches; each < sample->touches + count; each++)
        if (each->site == touch.site &&
            (!like || distance(each->address, address) < distance(like->address, address)))
            like = each;
    bool is_new = !like || (touch.site == 0 && distance(like->address, address) > NEARBY);
    if (is_new && count < OA_SAMPLE_TOUCHES) {
        *(like = &sample->touches[count]) = touch;
        sample->count = (uint32_t)count + 1;
    } else if (!is_new && touch.site == 0) {
        like->address = address;
    }
    if (like)
        like->bytes = (uint16_t)oa_min(like->bytes + bytes, UINT16_MAX);
}

void oa_sample_close(struct oa_sample *sample)
{
    const void *pages[OA_SAMPLE_TOUCHES];
    int nodes[OA_SAMPLE_TOUCHES];
    size_t count = oa_min(sample->count, OA_SAMPLE_TOUCHES);
    for (size_t i = 0; i < count; i++)
        pages[i] = (const void *)sample->touches[i].address;
    if (count > 0 && !oa_numa_is_single_node() && oa_numa_locate_each(0, pages, count, nodes))
        for (size_t i = 0; i < count; i++)
            sample->touches[i].node = (int16_t)nodes[i];
}
