/* Where things lie in the global pool. Its records come first, and are all zeros in an empty pool.
 *
 * The rest is pages. One word tells all about a page, so one atomic operation changes its use:
 *
 *     zero                   it is free
 *     bits 0-31              its granules that belong to large blocks (bitmap.h)
 *     bits 32-55 and 56-63   the slots that are reserved in it, and their size class (slabs.c)
 */
#ifndef OA_DEVICERTL_MEMORY_LAYOUT_H
#define OA_DEVICERTL_MEMORY_LAYOUT_H

#include "base/numbers.h"
#include "base/services.h"
#include "memory/bitmap.h"
#include "memory/pool.h"

enum {
    OA_GRANULE = OA_POOL_MOST_ALIGNMENT,
    OA_PAGE = OA_GRANULE * OA_WORD_GRANULES,
    OA_GRANULE_PIECES = 8,
    OA_PIECE = OA_GRANULE / OA_GRANULE_PIECES,
    OA_LARGEST_SLOT = 4096,
    OA_SLOT_CLASSES = 80, /* numbered from 1 */
    OA_SLOT_WORDS = OA_PAGE / OA_LEAST_ALIGNMENT / 64,
};

/* The next search for free memory starts at `position`, so it need not pass what is in use. It goes
 * back to the start once it is beyond twice what is live: holes are then easy to find, and the far
 * end of the pool stays whole for large requests. Both words are hints, so their orders are
 * relaxed. */
struct oa_sweep {
    _Alignas(128) oa_word position;
    _Alignas(128) oa_word live;
};

struct oa_pool_head {
    struct oa_sweep runs;  /* in pieces, from the bottom */
    struct oa_sweep slabs; /* in pages, from the top */
    _Alignas(128) oa_word listed_groups[OA_SLOT_CLASSES + 1];
    _Alignas(128) oa_word pages[];
};

struct oa_page_records {
    oa_word slots[OA_SLOT_WORDS];       /* a bit for each live slot */
    oa_word granules[OA_WORD_GRANULES]; /* the large blocks that start or end here (pieces.c) */
};

_Static_assert(sizeof(struct oa_pool_head) + (OA_SLOT_CLASSES + 1) * sizeof(oa_word) <=
                   OA_DEVICE_POOL_MIN_SIZE / 64 / 5,
               "the fixed records take a fifth of the room at most");
_Static_assert(sizeof(struct oa_page_records) + 3 * sizeof(oa_word) <= OA_PAGE / 64 / 5 * 4,
               "those of the pages, with their word and their bits in the lists, take the rest");

static inline uint64_t oa_pool_start(void)
{
    return oa_services.pool + oa_device_pool_records_size(oa_services.pool_size);
}

static inline uint32_t oa_page_count(void)
{
    return oa_services.pool ? (oa_services.pool + oa_services.pool_size - oa_pool_start()) / OA_PAGE
                            : 0;
}

static inline struct oa_pool_head *oa_pool_head(void)
{
    return (struct oa_pool_head *)oa_services.pool;
}

static inline struct oa_page_records *oa_page_records(uint32_t page)
{
    return (struct oa_page_records *)&oa_pool_head()->pages[oa_page_count()] + page;
}

static inline uint32_t oa_list_words(void)
{
    return (oa_page_count() + 63) / 64;
}

/* A bit for each page. */
static inline oa_word *oa_list_of(uint32_t class)
{
    return (oa_word *)oa_page_records(oa_page_count()) + (size_t)class * oa_list_words();
}

#endif
