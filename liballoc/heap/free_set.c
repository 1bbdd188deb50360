#include "heap/free_set.h"

#include "heap/page_map.h"

enum { STEP_BITS = 2, STEPS = 1 << STEP_BITS, LOOKS_PER_BIN = 4 };

/* One bin for each count of pages below 2 * STEPS, then STEPS to each doubling. */
static unsigned bin_of(size_t size)
{
    size_t pages = size >> OA_MAP_PAGE_BITS;
    unsigned shift = oa_log2(pages | STEPS) - STEP_BITS;
    return (unsigned)oa_min((size_t)shift * STEPS + (pages >> shift), OA_FREE_SET_BINS - 1);
}

void oa_free_set_init(struct oa_free_set *set)
{
    for (unsigned bin = 0; bin < OA_FREE_SET_BINS; bin++)
        oa_list_init(&set->bins[bin]);
}

void oa_free_set_add(struct oa_free_set *set, struct oa_extent *extent, bool last)
{
    unsigned bin = bin_of(extent->size);
    oa_list_prepend(last ? set->bins[bin].previous : &set->bins[bin], &extent->by_size);
    set->occupied[bin / 64] |= UINT64_C(1) << bin % 64;
}

void oa_free_set_remove(struct oa_free_set *set, struct oa_extent *extent)
{
    unsigned bin = bin_of(extent->size);
    oa_list_remove(&extent->by_size);
    set->occupied[bin / 64] &= ~((uint64_t)oa_list_is_empty(&set->bins[bin]) << bin % 64);
}

static struct oa_extent *find_in_bin(struct oa_list *bin, size_t size, size_t alignment,
                                     size_t looks)
{
    for (struct oa_list *link = bin->next; link != bin && looks > 0; link = link->next, looks--) {
        struct oa_extent *extent = OA_ITEM(link, struct oa_extent, by_size);
        if (oa_gap_to_alignment(extent->base, alignment) + size <= extent->size)
            return extent;
    }
    return NULL;
}

struct oa_extent *oa_free_set_find(struct oa_free_set *set, size_t size, size_t alignment,
                                   bool thorough)
{
    unsigned first = bin_of(size);
    uint64_t wanted = UINT64_MAX << first % 64;
    for (size_t word = first / 64; word < OA_COUNT(set->occupied); word++, wanted = UINT64_MAX) {
        for (uint64_t bins = set->occupied[word] & wanted; bins != 0; bins &= bins - 1) {
            struct oa_extent *extent =
                find_in_bin(&set->bins[word * 64 + (size_t)__builtin_ctzl(bins)], size, alignment,
                            thorough ? SIZE_MAX : LOOKS_PER_BIN);
            if (extent)
                return extent;
        }
    }
    return NULL;
}
