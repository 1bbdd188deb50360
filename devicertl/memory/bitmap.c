/* The functions are always inlined, since the scope must be a constant. */
#include "memory/bitmap.h"

#include "base/numbers.h"

#define OTHER_USE (UINT64_MAX << OA_WORD_GRANULES)

/* The bits of the run that lie in a word. */
static uint64_t part_in(uint32_t word, uint32_t first, uint32_t count)
{
    uint32_t base = word * OA_WORD_GRANULES;
    return oa_low_bits(oa_lesser(first + count - base, OA_WORD_GRANULES)) &
           ~oa_low_bits(first > base ? first - base : 0);
}

OA_INLINE bool oa_bitmap_seems_free(oa_word *words, uint32_t granule, enum oa_fence_scope scope)
{
    /* Relaxed: the claim decides. */
    return !(oa_load(&words[granule / OA_WORD_GRANULES], OA_RELAXED, scope) &
             (OTHER_USE | oa_bit(granule % OA_WORD_GRANULES)));
}

OA_INLINE uint32_t oa_bitmap_find(oa_word *words, uint32_t word_count, uint32_t from,
                                  uint32_t count, enum oa_fence_scope scope)
{
    uint32_t first = from;
    for (uint32_t word = from / OA_WORD_GRANULES; word < word_count; word++) {
        uint32_t base = word * OA_WORD_GRANULES;
        /* Relaxed: the claim decides. */
        uint64_t taken = oa_load(&words[word], OA_RELAXED, scope);
        if (taken & OTHER_USE) {
            first = base + OA_WORD_GRANULES;
            continue;
        }
        for (uint64_t clash; (clash = taken & part_in(word, first, count));)
            first = base + 64 - __builtin_clzll(clash);
        if (first + count <= base + OA_WORD_GRANULES)
            return first;
    }
    return OA_NO_RUN;
}

static inline OA_INLINE bool claim_bits(oa_word *word, uint64_t bits, enum oa_fence_scope scope)
{
    for (uint64_t expected = 0, seen;; expected = seen) {
        /* Acquire, with the release of the granules: their last owner's accesses are over. */
        seen = oa_compare_swap(word, expected, expected | bits, OA_ACQUIRE, scope);
        if (seen == expected)
            return true;
        if (seen & (bits | OTHER_USE))
            return false;
    }
}

/* All claims go upwards, so of two that overlap, the one that gets the first common word wins. */
OA_INLINE bool oa_bitmap_claim(oa_word *words, uint32_t first, uint32_t count,
                               enum oa_fence_scope scope)
{
    for (uint32_t word = first / OA_WORD_GRANULES; word * OA_WORD_GRANULES < first + count;
         word++) {
        if (claim_bits(&words[word], part_in(word, first, count), scope))
            continue;
        if (word * OA_WORD_GRANULES > first)
            oa_bitmap_release(words, first, word * OA_WORD_GRANULES - first, scope);
        return false;
    }
    return true;
}

OA_INLINE void oa_bitmap_release(oa_word *words, uint32_t first, uint32_t count,
                                 enum oa_fence_scope scope)
{
    for (uint32_t word = first / OA_WORD_GRANULES; word * OA_WORD_GRANULES < first + count; word++)
        /* Release: see claim_bits. */
        oa_and(&words[word], ~part_in(word, first, count), OA_RELEASE, scope);
}
