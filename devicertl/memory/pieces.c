#include "memory/pieces.h"

/* A granule's record. The tail is the number of its pieces that end an earlier block. The rest is
 * the head: where a block starts in it, and that block's length. */
enum { START_SHIFT = 3, LENGTH_SHIFT = 6, TAIL = OA_GRANULE_PIECES - 1 };

#define HEAD (~(uint64_t)TAIL)

static oa_word *record_of(uint32_t granule)
{
    return &oa_page_records(granule / OA_WORD_GRANULES)->granules[granule % OA_WORD_GRANULES];
}

/* Relaxed: a live block's part does not change, and a claim checks the rest. */
static uint64_t glance_at(uint32_t granule)
{
    return oa_load(record_of(granule), OA_RELAXED, OA_DEVICE);
}

static uint64_t head_for(uint32_t first, uint32_t length)
{
    return (uint64_t)length << LENGTH_SHIFT | first % OA_GRANULE_PIECES << START_SHIFT;
}

static uint32_t start_in(uint64_t record)
{
    return record >> START_SHIFT & TAIL;
}

/* The pieces that another block can have at either end of a granule that is taken. An empty record
 * leaves none: the granule lies inside a block, or is just being claimed or freed. */
static uint32_t room_at_start(uint64_t record)
{
    return record & TAIL ? 0 : start_in(record);
}

static uint32_t room_at_end(uint64_t record)
{
    return record == 0 || record & HEAD ? 0 : OA_GRANULE_PIECES - record;
}

/* ---- The search ---- */

static bool seems_free(uint32_t granule)
{
    return oa_bitmap_seems_free(oa_pool_head()->pages, granule, OA_DEVICE);
}

static OA_OUTLINE uint32_t find_granules(uint32_t from, uint32_t count)
{
    oa_share_registers();
    return oa_bitmap_find(oa_pool_head()->pages, oa_page_count(), from, count, OA_DEVICE);
}

/* It looks for the granules that the run would cover whole wherever it lay, and then at both ends.
 */
OA_OUTLINE uint32_t oa_pieces_find(uint32_t from, uint32_t count, bool is_aligned)
{
    uint32_t whole = (is_aligned ? count : count - TAIL) / OA_GRANULE_PIECES;
    uint32_t granule = (from + TAIL) / OA_GRANULE_PIECES;
    while ((granule = find_granules(granule, whole)) != OA_NO_RUN) {
        uint32_t first = granule * OA_GRANULE_PIECES;
        if (!is_aligned && first > from)
            first -= oa_lesser(
                first - from, seems_free(granule - 1) ? TAIL : room_at_end(glance_at(granule - 1)));
        granule += whole;
        for (int32_t left = (int32_t)(first + count - granule * OA_GRANULE_PIECES);;
             left -= OA_GRANULE_PIECES, granule++) {
            if (left <= 0)
                return first;
            if (granule == oa_page_count() * OA_WORD_GRANULES)
                return OA_NO_RUN;
            if (!seems_free(granule) && room_at_start(glance_at(granule)) < (uint32_t)left)
                break;
        }
    }
    return OA_NO_RUN;
}

/* ---- Claiming ---- */

/* Adds PART, a head or a tail, to a record that has the other, if there is room. */
static OA_OUTLINE bool join(uint32_t granule, uint64_t part)
{
    oa_share_registers();
    uint64_t seen = glance_at(granule);
    bool fits = part & HEAD ? room_at_end(seen) >= OA_GRANULE_PIECES - start_in(part)
                            : room_at_start(seen) >= part;
    /* Acquire, with the release of the record: the pieces' last owner's accesses are over. */
    return fits &&
           oa_compare_swap(record_of(granule), seen, seen | part, OA_ACQUIRE, OA_DEVICE) == seen;
}

/* Takes the head or the tail out, and gives the old record. Release, with the acquire in join.
 * Acquire too, since the last to leave frees the granule on behalf of both. */
static uint64_t leave(uint32_t granule, uint64_t part)
{
    return oa_and(record_of(granule), ~part, OA_ACQUIRE_RELEASE, OA_DEVICE);
}

static OA_OUTLINE bool take_granules(uint32_t first, uint32_t end)
{
    oa_share_registers();
    return oa_bitmap_claim(oa_pool_head()->pages, first, end - first, OA_DEVICE);
}

static OA_OUTLINE void free_granules(uint32_t first, uint32_t end)
{
    oa_share_registers();
    oa_bitmap_release(oa_pool_head()->pages, first, end - first, OA_DEVICE);
}

/* Release, with the acquire in join: it passes on what the claim of the granule has acquired. */
static void open_record(uint32_t granule, uint64_t part)
{
    oa_store(record_of(granule), part, OA_RELEASE, OA_DEVICE);
}

OA_OUTLINE bool oa_pieces_claim(uint32_t first, uint32_t count, uint32_t length)
{
    uint32_t low = first / OA_GRANULE_PIECES, high = (first + count) / OA_GRANULE_PIECES;
    uint32_t tail = (first + count) % OA_GRANULE_PIECES;
    bool joins_low = first % OA_GRANULE_PIECES && glance_at(low);
    bool joins_high = tail && glance_at(high);
    uint32_t own = low + joins_low, own_end = high + (tail && !joins_high);
    if (!take_granules(own, own_end))
        return false;
    bool holds = !joins_high || join(high, tail);
    if (holds && joins_low && !join(low, head_for(first, length))) {
        own_end += joins_high && !(leave(high, TAIL) & HEAD);
        holds = false;
    }
    if (!holds) {
        free_granules(own, own_end);
        return false;
    }
    if (first % OA_GRANULE_PIECES == 0)
        oa_pieces_divide(first, length);
    else if (!joins_low)
        open_record(low, head_for(first, length));
    if (tail && !joins_high)
        open_record(high, tail);
    return true;
}

/* Relaxed: the record has no room to join, and the program orders it, along with the address, for
 * whoever frees the block. */
void oa_pieces_divide(uint32_t first, uint32_t length)
{
    oa_store(record_of(first / OA_GRANULE_PIECES),
             head_for(first, length) | first % OA_GRANULE_PIECES, OA_RELAXED, OA_DEVICE);
}

/* ---- Blocks ---- */

uint32_t oa_pieces_length(uint32_t first)
{
    uint64_t record = glance_at(first / OA_GRANULE_PIECES);
    return start_in(record) == first % OA_GRANULE_PIECES ? record >> LENGTH_SHIFT : 0;
}

OA_INLINE uint32_t oa_pieces_release(uint32_t first)
{
    uint64_t record = leave(first / OA_GRANULE_PIECES, HEAD);
    uint32_t length = record >> LENGTH_SHIFT, end = (first + length) / OA_GRANULE_PIECES;
    if (length == 0)
        return 0;
    end += (first + length) % OA_GRANULE_PIECES && !(leave(end, TAIL) & HEAD);
    uint32_t own = first / OA_GRANULE_PIECES + ((record & TAIL) != 0);
    oa_bitmap_release(oa_pool_head()->pages, own, end - own, OA_DEVICE);
    return length;
}
