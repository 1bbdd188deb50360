/* Runs of granules, claimed without a lock. Each word has a bit for 32 granules in its low half.
 * While its high half is not zero, the word has another use and none of them is free. */
#ifndef OA_DEVICERTL_MEMORY_BITMAP_H
#define OA_DEVICERTL_MEMORY_BITMAP_H

#include "arch/arch.h"

enum { OA_WORD_GRANULES = 32 };

#define OA_NO_RUN UINT32_MAX

bool oa_bitmap_seems_free(oa_word *words, uint32_t granule, enum oa_fence_scope scope);

/* The first run of COUNT that starts at FROM or later and seems free. */
uint32_t oa_bitmap_find(oa_word *words, uint32_t word_count, uint32_t from, uint32_t count,
                        enum oa_fence_scope scope);

/* Takes all of the run or nothing. */
bool oa_bitmap_claim(oa_word *words, uint32_t first, uint32_t count, enum oa_fence_scope scope);

void oa_bitmap_release(oa_word *words, uint32_t first, uint32_t count, enum oa_fence_scope scope);

#endif
