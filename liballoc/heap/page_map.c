#include "heap/page_map.h"

#include "machine/system.h"

/* Parts of both arrays are given to madvise. The loader aligns a library at least to the page. */
#define LARGEST_PAGE 65536

#define LEAF_ENTRIES ((size_t)1 << OA_MAP_LEAF_BITS)
#define LEAF_BYTES (LEAF_ENTRIES * sizeof(oa_map_entry))

_Alignas(LARGEST_PAGE) _Atomic(oa_map_entry *) oa_page_map_root[1 << OA_MAP_ROOT_BITS];
_Alignas(LARGEST_PAGE) oa_map_entry oa_page_map_near[OA_NEIGHBOURHOOD_SIZE / OA_MAP_PAGE];

void oa_page_map_init(void)
{
    oa_advise_huge_pages((void *)oa_page_map_root, sizeof oa_page_map_root, false);
    oa_advise_huge_pages((void *)oa_page_map_near, sizeof oa_page_map_near, false);
    oa_neighbourhood_init();
    size_t first = (oa_neighbourhood_start >> OA_MAP_PAGE_BITS) / LEAF_ENTRIES;
    /* Relaxed: no other thread is in the library yet. */
    for (size_t leaf = 0; leaf < OA_COUNT(oa_page_map_near) / LEAF_ENTRIES; leaf++)
        atomic_store_explicit(&oa_page_map_root[first + leaf],
                              &oa_page_map_near[leaf * LEAF_ENTRIES], memory_order_relaxed);
}

static size_t page_of(const char *address)
{
    return (uintptr_t)address >> OA_MAP_PAGE_BITS;
}

static oa_map_entry *entry_of(size_t page)
{
    /* Relaxed: this thread, or one before it under the store's lock, has covered the page. */
    return atomic_load_explicit(&oa_page_map_root[page / LEAF_ENTRIES], memory_order_relaxed) +
           page % LEAF_ENTRIES;
}

bool oa_page_map_cover(const char *base, size_t size)
{
    size_t last = page_of(base + size - 1) / LEAF_ENTRIES;
    if (last >= OA_COUNT(oa_page_map_root))
        return false;
    for (size_t index = page_of(base) / LEAF_ENTRIES; index <= last; index++) {
        /* Acquire, with the release below: a leaf is mapped before another thread writes to it. */
        if (atomic_load_explicit(&oa_page_map_root[index], memory_order_acquire))
            continue;
        oa_map_entry *none = NULL, *leaf = oa_map_pages(LEAF_BYTES, 1);
        if (!leaf)
            return false;
        oa_advise_huge_pages((void *)leaf, LEAF_BYTES, false);
        if (!atomic_compare_exchange_strong_explicit(&oa_page_map_root[index], &none, leaf,
                                                     memory_order_acq_rel, memory_order_acquire))
            oa_unmap_pages((void *)leaf, LEAF_BYTES);
    }
    return true;
}

void oa_page_map_set(const char *base, size_t size, struct oa_extent *extent)
{
    /* Relaxed: see oa_page_map_get. */
    for (size_t page = page_of(base); page < page_of(base + size); page++)
        atomic_store_explicit(entry_of(page), extent, memory_order_relaxed);
}

void oa_page_map_release(const char *base, size_t size)
{
    /* Only whole pages of entries: the ones at either end may serve a neighbour too. */
    size_t per_page = oa_page_size() / sizeof(oa_map_entry);
    size_t end = page_of(base + size) / per_page * per_page;
    for (size_t page = oa_round_up(page_of(base), per_page); page < end;) {
        size_t count = oa_min(end, oa_round_up(page + 1, LEAF_ENTRIES)) - page;
        oa_discard_pages((void *)entry_of(page), count * sizeof(oa_map_entry));
        page += count;
    }
}
