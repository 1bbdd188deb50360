#include "heap/page_map.h"

#include "machine/system.h"

#define LEAF_SPAN ((uintptr_t)OA_MAP_PAGE << OA_MAP_LEAF_BITS)

/* Aligned to a larger page they would get a segment of their own, and Valgrind could then not read
 * the library's symbols or unwind through it. */
_Alignas(OA_MAP_PAGE) _Atomic(struct oa_map_leaf *) oa_private_page_map[1 << OA_MAP_ROOT_BITS];

_Alignas(OA_MAP_PAGE) struct oa_page oa_private_near_pages[OA_NEIGHBOURHOOD_SIZE / OA_MAP_PAGE];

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
    keep_pages_small((char *)oa_private_page_map, sizeof oa_private_page_map);
    keep_pages_small((char *)oa_private_near_pages, sizeof oa_private_near_pages);
    oa_neighbourhood_init();
}

bool oa_page_map_cover(const char *base, size_t size)
{
    size_t last = ((uintptr_t)base + size - 1) / LEAF_SPAN;
    if (last >= OA_COUNT(oa_private_page_map))
        return false;
    for (size_t index = (uintptr_t)base / LEAF_SPAN; index <= last; index++) {
        /* Acquire, with the release below: a leaf is mapped before another thread writes to it. */
        if (atomic_load_explicit(&oa_private_page_map[index], memory_order_acquire))
            continue;
        struct oa_map_leaf *none = NULL, *leaf = oa_map_pages(sizeof *leaf, 1);
        if (!leaf)
            return false;
        oa_advise_huge_pages(leaf, sizeof *leaf, false);
        if (!atomic_compare_exchange_strong_explicit(&oa_private_page_map[index], &none, leaf,
                                                     memory_order_acq_rel, memory_order_acquire))
            oa_unmap_pages(leaf, sizeof *leaf);
    }
    return true;
}

void oa_page_map_set(const char *base, size_t size, struct oa_extent *extent)
{
    for (const char *at = base; at < base + size; at += OA_MAP_PAGE)
        oa_page_map_set_one(at, extent);
}

/* Only whole pages of entries: the ones at either end may serve a neighbour too. */
static void discard_entries(void *first, size_t size)
{
    char *start = first;
    size = whole_pages(&start, size);
    if (size > 0)
        oa_discard_pages(start, size);
}

void oa_page_map_release(const char *base, size_t size)
{
    for (size_t part; size > 0; base += part, size -= part) {
        part = oa_min(size, LEAF_SPAN - (uintptr_t)base % LEAF_SPAN);
        struct oa_map_leaf *leaf = oa_covering_leaf(base);
        size_t first = oa_page_in_leaf(base), count = part / OA_MAP_PAGE;
        discard_entries(oa_page_of(base), count * sizeof leaf->pages[0]);
        discard_entries((void *)&leaf->extents[first], count * sizeof leaf->extents[0]);
    }
}
