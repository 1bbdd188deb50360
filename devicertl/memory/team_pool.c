#include "memory/team_pool.h"

#include "base/warp.h"
#include "memory/bitmap.h"

enum { GRANULE = OA_TEAM_POOL_ALIGNMENT, GRANULES = OA_TEAM_POOL_SIZE / GRANULE };
enum { WORDS = GRANULES / OA_WORD_GRANULES };

struct arena {
    _Alignas(GRANULE) char bytes[OA_TEAM_POOL_SIZE];
    oa_word taken[WORDS], starts[GRANULES / 64];
    uint16_t lengths[GRANULES]; /* valid where a block starts */
};

static OA_TEAM_SHARED struct arena storage;

/* The arena's address once its bitmaps are cleared, which its first user does. */
enum { UNUSED, BEING_CLEARED };
static OA_TEAM_SHARED oa_word state;

void oa_team_pool_start(void)
{
    state = UNUSED;
}

/* Relaxed: whoever has a block has seen the address already. */
static struct arena *arena_in_use(void)
{
    uint64_t seen = oa_load((oa_word *)&state, OA_RELAXED, OA_TEAM);
    return seen > BEING_CLEARED ? (struct arena *)seen : NULL;
}

/* Only one lane of those that come together gets here, and the one that clears waits for nothing.
 * So no lane waits for another of its warp, unless they can make progress independently. */
static void prepare(struct arena *arena)
{
    oa_word *word = (oa_word *)&state;
    /* Relaxed: it only picks who clears. */
    if (!arena_in_use() &&
        oa_compare_swap(word, UNUSED, BEING_CLEARED, OA_RELAXED, OA_TEAM) == UNUSED) {
        for (int i = 0; i < WORDS; i++)
            arena->taken[i] = 0;
        for (int i = 0; i < GRANULES / 64; i++)
            arena->starts[i] = 0;
        /* Release, with the acquire below: the bitmaps are clear. */
        oa_store(word, (uintptr_t)arena, OA_RELEASE, OA_TEAM);
    }
    while (oa_load(word, OA_ACQUIRE, OA_TEAM) == BEING_CLEARED)
        oa_sleep();
}

static OA_OUTLINE uint32_t claim(struct arena *arena, uint64_t count)
{
    oa_share_registers();
    uint32_t first = OA_NO_RUN;
    while (count <= GRANULES &&
           (first = oa_bitmap_find(arena->taken, WORDS, 0, count, OA_TEAM)) != OA_NO_RUN &&
           !oa_bitmap_claim(arena->taken, first, count, OA_TEAM)) {
    }
    return first;
}

OA_OUTLINE void *oa_team_pool_allocate(size_t size)
{
    struct arena *arena = (struct arena *)&storage;
    if (size > OA_TEAM_POOL_SIZE)
        return NULL;
    oa_lanes lanes = oa_active_lanes();
    uint32_t count = oa_align_up(size, GRANULE) / GRANULE, first = OA_NO_RUN;
    uint64_t below, total = oa_sum_lanes(lanes, count, &below);
    if (oa_leads(lanes)) {
        prepare(arena);
        first = claim(arena, total);
    }
    /* Passes on what the leader has acquired. */
    oa_sync_lanes(lanes);
    first = oa_shuffle(lanes, oa_first_bit(lanes), first);
    if (first != OA_NO_RUN)
        first += below;
    else if (count == total || (first = claim(arena, count)) == OA_NO_RUN)
        return NULL;
    arena->lengths[first] = count;
    /* Relaxed: the program orders both, along with the address, for whoever frees the block. */
    oa_or(&arena->starts[first / 64], oa_bit(first % 64), OA_RELAXED, OA_TEAM);
    return &arena->bytes[first * GRANULE];
}

bool oa_team_pool_covers(const void *address)
{
    struct arena *arena = arena_in_use();
    return arena && (uintptr_t)address - (uintptr_t)arena < OA_TEAM_POOL_SIZE;
}

size_t oa_team_pool_size_of(const void *address)
{
    struct arena *arena = arena_in_use();
    uint32_t offset = (uintptr_t)address - (uintptr_t)arena, first = offset / GRANULE;
    /* Relaxed: a live block's bit does not change. */
    if (offset % GRANULE ||
        !(oa_load(&arena->starts[first / 64], OA_RELAXED, OA_TEAM) & oa_bit(first % 64)))
        return 0;
    return (size_t)arena->lengths[first] * GRANULE;
}

bool oa_team_pool_free(void *address)
{
    struct arena *arena = arena_in_use();
    uint32_t offset = (uintptr_t)address - (uintptr_t)arena, first = offset / GRANULE;
    uint64_t bit = oa_bit(first % 64);
    /* Relaxed: the granules are released after it. Of two frees, one finds the bit. */
    if (offset % GRANULE || !(oa_and(&arena->starts[first / 64], ~bit, OA_RELAXED, OA_TEAM) & bit))
        return false;
    oa_bitmap_release(arena->taken, first, arena->lengths[first], OA_TEAM);
    return true;
}
