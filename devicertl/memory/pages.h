/* Reserving slots in the pages of the global pool. */
#ifndef OA_DEVICERTL_MEMORY_PAGES_H
#define OA_DEVICERTL_MEMORY_PAGES_H

#include "arch/arch.h"

/* The right to COUNT of a page's free slots. The page keeps its class until that is given back. */
struct oa_reservation {
    uint32_t page, class, count;
    uint32_t before; /* slots that were reserved already */
};

/* Up to WANTED slots, and none only if the pool has none. They are of a larger class, with the
 * same ALIGNMENT, if there is nothing else. */
struct oa_reservation oa_pages_reserve(uint32_t class, uint32_t alignment, uint32_t wanted);

void oa_pages_give_back(uint32_t page, uint32_t count);

/* Zero if it is not divided into slots. */
uint32_t oa_page_class(uint32_t page);

#endif
