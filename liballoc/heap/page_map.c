#include "heap/page_map.h"

#include "machine/system.h"

#define LEAF_ENTRIES ((size_t)1 << OA_MAP_LEAF_BITS)
#define LEAF_BYTES (LEAF_ENTRIES * sizeof(oa_map_entry))

/* Aligned to a larger page they would get a segment of their own, and Valgrind could then not read
 * the library's symbols or unwind through it. */
_Alignas(OA_MAP_PAGE) _Atomic(oa_map_entry *) oa_page_map_root[1 << OA_MAP_ROOT_BITS];
_Alignas(OA_MAP_PAGE) oa_map_entry oa_page_map_near[OA_NEIGHBOURHOOD_SIZE / OA_MAP_PAGE];

/* Narrows a range to the system's pages that lie wholly inside it, and gives their size. */
static size_t whole_pages(char **start, size_t size)
{
    size_t gap = oa_min(oa_gap_to_alignment(*start, oa_page_size()), size);
    *start += gap;
    return (size - gap) & ~(oa_page_size() - 1);
}

static void keep_pages_small(char *start, size_t size)
{
    size = whole_pages(&start, size);
    oa_advise_huge_pages(start, size, false);
}

void oa_page_map_init(void)
{
    keep_pages_small((char *)oa_page_map_root, sizeof oa_page_map_root);
    keep_pages_small((char *)oa_page_map_near, sizeof oa_page_map_near);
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
    /* Relaxed: this thread, or one before it under the page heap's lock, has covered the page. */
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
    for (size_t page = page_of(base), end = page_of(base + size); page < end;) {
        size_t count = oa_min(end, oa_round_up(page + 1, LEAF_ENTRIES)) - page;
        /* Only whole pages of entries: the ones at either end may serve a neighbour too. */
        char *start = (char *)entry_of(page);
        size_t bytes = whole_pages(&start, count * sizeof(oa_map_entry));
        if (bytes > 0)
            oa_discard_pages(start, bytes);
        page += count;
    }
}
