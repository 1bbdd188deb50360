#include "memory/runs.h"

#include "base/warp.h"
#include "memory/pieces.h"

/* From this length on, a run has granules of its own while there is room. That wastes little, and
 * those who come at once need not meet in one. */
enum { LEAST_APART = OA_PAGE / OA_PIECE };

/* Moving the sweep on by an addition gives warps that come at once a different place each. */
static OA_OUTLINE uint32_t claim(uint64_t count, uint32_t length, bool is_aligned)
{
    struct oa_sweep *sweep = &oa_pool_head()->runs;
    uint32_t total = oa_page_count() * (OA_PAGE / OA_PIECE);
    if (count > total)
        return OA_NO_RUN;
    bool is_apart = is_aligned || count >= LEAST_APART;
    uint32_t step = is_apart ? oa_align_up(count, OA_GRANULE_PIECES) : count;
    oa_add(&sweep->live, count, OA_RELAXED, OA_DEVICE);
    for (;;) {
        uint64_t guess = oa_add(&sweep->position, step, OA_RELAXED, OA_DEVICE);
        uint64_t others = oa_load(&sweep->live, OA_RELAXED, OA_DEVICE) - count;
        uint32_t from = guess + count <= total && guess <= 2 * others ? guess : 0;
        uint32_t first = oa_pieces_find(from, count, is_apart);
        if (first == OA_NO_RUN && (from > 0 || is_apart != is_aligned))
            first = oa_pieces_find(0, count, is_aligned);
        if (first == OA_NO_RUN) {
            oa_add(&sweep->live, -count, OA_RELAXED, OA_DEVICE);
            return OA_NO_RUN;
        }
        /* A neighbour that got a shared granule first has recorded it by the second try. */
        if (!oa_pieces_claim(first, count, length) &&
            (is_apart || !oa_pieces_claim(first, count, length)))
            continue;
        if (first != guess)
            oa_store(&sweep->position, first + step, OA_RELAXED, OA_DEVICE);
        return first;
    }
}

/* The lanes divide one run. Each part is a block of its own from then on. */
OA_OUTLINE void *oa_run_allocate(oa_lanes lanes, size_t size, uint32_t alignment)
{
    bool is_aligned =
        oa_ballot(lanes, alignment > OA_PIECE || size < OA_LEAST_UNALIGNED * OA_PIECE);
    uint32_t count = oa_align_up(size, is_aligned ? OA_GRANULE : OA_PIECE) / OA_PIECE;
    uint32_t first = OA_NO_RUN;
    uint64_t below, total = oa_sum_lanes(lanes, count, &below);
    if (oa_leads(lanes))
        first = claim(total, count, is_aligned);
    /* Passes on what the leader has acquired. */
    oa_sync_lanes(lanes);
    first = oa_shuffle(lanes, oa_first_bit(lanes), first);
    if (first != OA_NO_RUN && below > 0)
        oa_pieces_divide(first += below, count);
    /* A block's end is in its neighbour's record, which must be there before the block is freed. */
    oa_sync_lanes(lanes);
    if (first == OA_NO_RUN && count != total)
        first = claim(count, count, is_aligned);
    return first == OA_NO_RUN ? NULL : (void *)(oa_pool_start() + (uint64_t)first * OA_PIECE);
}

size_t oa_run_size_of(uint64_t offset)
{
    return offset % OA_PIECE ? 0 : (size_t)oa_pieces_length(offset / OA_PIECE) * OA_PIECE;
}

OA_INLINE bool oa_run_free(uint64_t offset)
{
    uint64_t count = oa_pieces_release(offset / OA_PIECE);
    oa_add(&oa_pool_head()->runs.live, -count, OA_RELAXED, OA_DEVICE);
    return count > 0;
}
