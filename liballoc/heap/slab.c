#include "heap/slab.h"

#include "heap/metadata.h"
#include "heap/page_map.h"

enum { SLAB_TARGET = 64 * 1024, MOST_DOUBLINGS = 4 };

static size_t words_for(size_t bits)
{
    return (bits + 63) / 64;
}

/* ---- Making and dissolving ---- */

size_t oa_slab_size(unsigned size_class, unsigned existing, size_t page_size)
{
    size_t block_size = oa_class_size(size_class);
    if (existing == 0 || oa_is_medium(block_size))
        return oa_round_up(block_size, page_size);
    size_t target = (size_t)OA_MAP_PAGE << oa_min(existing, MOST_DOUBLINGS);
    target = oa_min(oa_min(target, SLAB_TARGET), OA_SLAB_USUAL_BLOCKS * block_size);
    /* A slab of a natural class grows until blocks and pages end together. */
    size_t unit = block_size;
    if (size_class < OA_FIRST_STAGGERED_CLASS && oa_lowest_bit(block_size) < OA_MAP_PAGE)
        unit *= OA_MAP_PAGE / oa_lowest_bit(block_size);
    return oa_round_up((target + unit - 1) / unit * unit, page_size);
}

/* The infos, the links that lie aside and a bitmap too long for the record. */
static bool add_arrays(struct oa_extent *slab, unsigned shard)
{
    const struct oa_heap *heap = slab->heap;
    size_t count = slab->block_count;
    size_t info_bytes = oa_round_up(count * heap->info_size, sizeof(uint64_t));
    size_t link_bytes = heap->links_aside ? count * sizeof(struct oa_link) : 0;
    slab->infos = info_bytes > 0 ? oa_metadata_alloc(shard, info_bytes + link_bytes) : NULL;
    slab->free_map = count <= OA_SLAB_USUAL_BLOCKS
                         ? slab->inline_map
                         : oa_metadata_alloc(shard, words_for(count) * sizeof(uint64_t));
    atomic_init(&slab->withheld, NULL);
    if (!slab->free_map || (info_bytes > 0 && !slab->infos))
        return false;
    if (heap->links_aside) {
        slab->links = (struct oa_link *)(slab->infos + info_bytes);
        for (size_t index = 0; index < count; index++)
            slab->links[index].block = oa_slab_block(slab, index);
    }
    return true;
}

static void free_arrays(struct oa_extent *slab)
{
    oa_metadata_free(slab->infos);
    if (slab->free_map != slab->inline_map)
        oa_metadata_free(slab->free_map);
    /* Relaxed: it is stored under the lock. */
    if (!slab->heap->links_aside)
        oa_metadata_free((void *)atomic_load_explicit(&slab->withheld, memory_order_relaxed));
}

bool oa_slab_format(struct oa_extent *slab, struct oa_heap *heap, unsigned size_class,
                    unsigned colour, unsigned shard)
{
    uint32_t block_size = (uint32_t)oa_class_size(size_class);
    uint32_t count = (uint32_t)slab->size / block_size;
    OA_ASSERT(slab->state == OA_EXTENT_TAKEN && count > 0 && count <= UINT16_MAX);
    slab->heap = heap;
    slab->size_class = (uint8_t)size_class;
    slab->block_size = block_size;
    slab->reciprocal = oa_slab_reciprocal(block_size);
    slab->block_count = slab->free_count = (uint16_t)count;
    atomic_init(&slab->sealed_count, 0);
    slab->offset = 0;
    if (size_class >= OA_FIRST_STAGGERED_CLASS) {
        size_t slack = oa_min(slab->size - (size_t)count * block_size, OA_MAP_PAGE - OA_CACHE_LINE);
        slab->offset = (uint16_t)(colour % (slack / OA_CACHE_LINE + 1) * OA_CACHE_LINE);
    }
    if (!add_arrays(slab, shard)) {
        free_arrays(slab);
        return false;
    }
    for (size_t word = 0; word < count / 64; word++)
        slab->free_map[word] = UINT64_MAX;
    if (count % 64 != 0)
        slab->free_map[count / 64] = (UINT64_C(1) << count % 64) - 1;
    slab->state = OA_EXTENT_SLAB;
    if (oa_heap_is_simple_pool(heap) && heap->cache_offset != 0)
        slab->pooled_bin_offset = heap->cache_offset + size_class * OA_BIN_BYTES;
    if (count > 1)
        oa_page_map_set(slab->base, slab->size, slab);
    return true;
}

static size_t sealed_count(const struct oa_extent *slab)
{
    /* Relaxed: it is written under the lock. */
    return atomic_load_explicit(&slab->sealed_count, memory_order_relaxed);
}

static void close_to_fast_path(const char *address)
{
    /* Relaxed: a free that still sees the entry is of another block, and may well use it. */
    atomic_store_explicit(&oa_page_of(address)->bin_offset, 0, memory_order_relaxed);
}

void oa_slab_dissolve(struct oa_extent *slab)
{
    OA_ASSERT(slab->state == OA_EXTENT_SLAB && oa_holds(OA_RANK_PAGE_HEAP));
    slab->pooled_bin_offset = 0;
    if (sealed_count(slab) > 0)
        for (const char *at = slab->base; at <= oa_slab_block(slab, sealed_count(slab) - 1);
             at += OA_MAP_PAGE)
            close_to_fast_path(at);
    size_t ends = 2 * (size_t)OA_MAP_PAGE;
    if (slab->block_count > 1 && slab->size > ends)
        oa_page_map_set(slab->base + OA_MAP_PAGE, slab->size - ends, NULL);
    free_arrays(slab);
}

/* ---- Taking and putting ---- */

/* Blocks up to LAST have just been linked, and so sealed. Seals the rest of those that start in its
 * page, and the unused end of the slab if that starts there, since a wild pointer may. */
static void open_to_fast_path(struct oa_extent *slab, size_t last)
{
    uint32_t bin_offset = slab->heap->cache_offset + slab->size_class * OA_BIN_BYTES;
    size_t index = sealed_count(slab);
    while (index <= last) {
        char *block = oa_slab_block(slab, index);
        struct oa_page *page = oa_page_of(block);
        page->first_block = (uint32_t)(uintptr_t)block;
        /* Relaxed: see page_map.h. */
        atomic_store_explicit(&page->bin_offset, bin_offset, memory_order_relaxed);
        index = oa_slab_index(slab, (char *)((uintptr_t)block | (OA_MAP_PAGE - 1))) + 1;
    }
    for (size_t each = last + 1; each < index; each++)
        oa_link_set(oa_slab_link(slab, each, false), NULL, false);
    /* Relaxed: a lookup without the lock asks about a block that its caller holds. */
    atomic_store_explicit(&slab->sealed_count, (uint16_t)oa_min(index, slab->block_count),
                          memory_order_relaxed);
}

/* Returns the index of the last block taken. COUNT is not zero. */
OA_INLINE size_t link_lowest(struct oa_extent *slab, size_t count, struct oa_link **list,
                             bool lies_aside)
{
    char *first = (char *)oa_slab_link(slab, 0, lies_aside);
    size_t stride = lies_aside ? sizeof(struct oa_link) : slab->block_size, index = 0;
    uintptr_t secret = oa_link_secret;
    struct oa_link front, *previous = &front;
    for (size_t word = 0; count > 0; word++) {
        uint64_t bits = slab->free_map[word];
        for (; bits != 0 && count > 0; bits &= bits - 1, count--) {
            index = word * 64 + (size_t)__builtin_ctzl(bits);
            struct oa_link *link = (struct oa_link *)(first + index * stride);
            if (lies_aside)
                previous->next = link;
            else
                oa_link_seal(previous, link, secret);
            previous = link;
        }
        slab->free_map[word] = bits;
    }
    oa_link_set(previous, *list, lies_aside);
    *list = front.next;
    return index;
}

size_t oa_slab_take(struct oa_extent *slab, size_t count, struct oa_link **list)
{
    OA_ASSERT(count > 0 && slab->free_count > 0 && oa_holds(OA_RANK_PAGE_HEAP));
    count = oa_min(count, slab->free_count);
    slab->free_count -= (uint16_t)count;
    size_t last = slab->heap->links_aside ? link_lowest(slab, count, list, true)
                                          : link_lowest(slab, count, list, false);
    if (slab->heap->info_size == 0 && last >= sealed_count(slab))
        open_to_fast_path(slab, last);
    return count;
}

/* The program has freed it twice, and written to it in between, so that its seal did not tell. */
static __attribute__((cold)) void tell_double_free(const char *block)
{
    oa_warn("the block at %p was freed twice (a double free)", (const void *)block);
}

OA_INLINE size_t unlink_run(struct oa_extent *slab, size_t count, struct oa_link **list,
                            bool lies_aside)
{
    /* In locals, since the compiler must take each store to the bitmap to change the record. */
    uint64_t *map = slab->free_map, reciprocal = slab->reciprocal;
    uintptr_t first = (uintptr_t)oa_slab_block(slab, 0), secret = oa_link_secret;
    size_t span = (size_t)slab->block_count * slab->block_size, passed = 0, repeated = 0;
    struct oa_link *link = *list;
    size_t offset = (uintptr_t)oa_link_block(link, lies_aside) - first;
    OA_ASSERT(offset < span && offset % slab->block_size == 0);
    /* Blocks that were freed in a row tend to share a word, which stays in a register meanwhile. */
    uint64_t *place = map, word = *place;
    do {
        size_t index = (size_t)((__uint128_t)offset * reciprocal >> 64);
        uint64_t bit = UINT64_C(1) << index % 64;
        if (OA_UNLIKELY(place != &map[index / 64])) {
            *place = word;
            place = &map[index / 64];
            word = *place;
        }
        if (OA_UNLIKELY(word & bit)) {
            tell_double_free(oa_link_block(link, lies_aside));
            repeated++;
        }
        word |= bit;
        link = link->next;
    } while (++passed < count && link &&
             (offset = (uintptr_t)oa_link_block(link, lies_aside) - first) < span &&
             (lies_aside || oa_link_is_sealed(link, secret)));
    *place = word;
    *list = link;
    slab->free_count += (uint16_t)(passed - repeated);
    OA_ASSERT(slab->free_count <= slab->block_count);
    return passed;
}

size_t oa_slab_put(struct oa_extent *slab, size_t count, struct oa_link **list)
{
    return slab->heap->links_aside ? unlink_run(slab, count, list, true)
                                   : unlink_run(slab, count, list, false);
}

/* ---- Withheld blocks ----
 *
 * Their memory may still be in use, so they cannot be sealed. A second bitmap marks them, and their
 * pages leave the fast path for as long as the slab lasts. The bits are relaxed: each changes only
 * at the hands of whoever has its block. */

bool oa_slab_is_withheld(const struct oa_extent *slab, size_t index)
{
    /* Acquire, with the release below: the bitmap is seen zeroed. */
    _Atomic uint64_t *map = atomic_load_explicit(&slab->withheld, memory_order_acquire);
    return map && (atomic_load_explicit(&map[index / 64], memory_order_relaxed) >> index % 64 & 1);
}

void oa_slab_withhold(struct oa_extent *slab, size_t index, bool withheld, unsigned shard)
{
    OA_ASSERT(slab->heap->info_size == 0 && oa_holds(OA_RANK_PAGE_HEAP));
    _Atomic uint64_t *map = atomic_load_explicit(&slab->withheld, memory_order_relaxed);
    if (!map) {
        map = oa_metadata_alloc(shard, words_for(slab->block_count) * sizeof *map);
        if (!map)
            return;
        atomic_store_explicit(&slab->withheld, map, memory_order_release);
    }
    uint64_t bit = UINT64_C(1) << index % 64;
    uint64_t others = atomic_load_explicit(&map[index / 64], memory_order_relaxed) & ~bit;
    atomic_store_explicit(&map[index / 64], withheld ? others | bit : others, memory_order_relaxed);
    close_to_fast_path(oa_slab_block(slab, index));
}
