/* Room around a checked mapping, in which a region's stray accesses show. */
#ifndef OA_OFFLOAD_CHECK_MARGINS_H
#define OA_OFFLOAD_CHECK_MARGINS_H

#include "base/bits.h"

/* Where an allocation asks for margins, it gets whole pages: one before its data, and this much
 * more after the page in which the data ends. */
enum { OA_CHECK_PAGE = 4096 };

static inline size_t oa_check_margin_after(size_t size)
{
    return oa_round_up(oa_min(size, 16 * OA_MIB), OA_CHECK_PAGE);
}

#endif
