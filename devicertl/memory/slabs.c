/* The lanes that want the same class form a group. Its first lane reserves slots for all, sets
 * their bits, and hands them out. The groups of a warp do that side by side. A slot's bit is
 * cleared before its reservation is given back, so whoever has a reservation finds a clear bit. */
#include "memory/slabs.h"

#include "base/warp.h"
#include "memory/classes.h"
#include "memory/pages.h"

/* Some of 64 slots in a row. */
struct grant {
    uint64_t slots;
    uint32_t page, word, class;
};

/* Turns some of a reservation into slots. In a page that has seen no free, the first guess holds
 * and no two warps make the same. */
static struct grant take_slots(struct oa_reservation *reservation)
{
    uint32_t slots = oa_class_slots(reservation->class), word = reservation->before / 64;
    for (uint64_t taken = oa_low_bits(reservation->before % 64);;) {
        word = word * 64 < slots ? word : 0;
        uint64_t wanted = ~taken & oa_low_bits(slots - word * 64);
        if (wanted == 0) {
            word++;
            taken = 0;
            continue;
        }
        if (oa_count_bits(wanted) > reservation->count)
            wanted &= oa_low_bits(oa_ranked_bit(wanted, reservation->count));
        /* Acquire, with the release in oa_slab_free: the last owner's accesses are over. */
        taken =
            oa_or(&oa_page_records(reservation->page)->slots[word], wanted, OA_ACQUIRE, OA_DEVICE);
        uint64_t got = wanted & ~taken;
        if (got) {
            reservation->count -= oa_count_bits(got);
            reservation->before = word * 64 + 64 - __builtin_clzll(got);
            return (struct grant){got, reservation->page, word, reservation->class};
        }
    }
}

void *oa_slab_allocate(oa_lanes lanes, uint32_t size, uint32_t alignment)
{
    uint32_t class = oa_pool_class_for(oa_align_up(size, alignment));
    oa_lanes group = oa_lanes_like(lanes, (uint64_t)alignment << 32 | class);
    uint32_t leader = oa_first_bit(group), members = oa_count_bits(group);
    uint32_t rank = oa_rank_in(group), served = 0;
    struct oa_reservation reservation = {0};
    uint64_t address = 0;
    do {
        struct grant grant = {0};
        if (rank == 0 && served < members) {
            if (reservation.count == 0)
                reservation = oa_pages_reserve(class, alignment, members - served);
            if (reservation.count > 0)
                grant = take_slots(&reservation);
        }
        /* Passes on what the leaders have acquired. */
        oa_sync_lanes(lanes);
        uint64_t slots = oa_shuffle_word(lanes, leader, grant.slots);
        uint32_t row = oa_shuffle(lanes, leader, grant.page * OA_SLOT_WORDS + grant.word);
        uint32_t slot_size = oa_pool_class_size(oa_shuffle(lanes, leader, grant.class));
        if (rank - served < oa_count_bits(slots))
            address = oa_pool_start() + (uint64_t)(row / OA_SLOT_WORDS) * OA_PAGE +
                      (row % OA_SLOT_WORDS * 64 + oa_ranked_bit(slots, rank - served)) * slot_size;
        served = slots ? served + oa_count_bits(slots) : members;
    } while (oa_ballot(lanes, served < members));
    return (void *)address;
}

uint32_t oa_slab_class_at(uint64_t offset)
{
    return oa_page_class(offset / OA_PAGE);
}

/* The slot's word of bits, or NULL if no slot starts at the offset. */
static oa_word *locate(uint64_t offset, uint32_t class, uint32_t *bit)
{
    uint32_t inside = offset % OA_PAGE, slot = inside / oa_pool_class_size(class);
    *bit = slot % 64;
    return slot * oa_pool_class_size(class) == inside
               ? &oa_page_records(offset / OA_PAGE)->slots[slot / 64]
               : NULL;
}

size_t oa_slab_size_of(uint64_t offset, uint32_t class)
{
    uint32_t bit;
    oa_word *word = locate(offset, class, &bit);
    /* Relaxed: a live block's bit does not change. */
    return word && oa_load(word, OA_RELAXED, OA_DEVICE) & oa_bit(bit) ? oa_pool_class_size(class)
                                                                      : 0;
}

bool oa_slab_free(oa_lanes lanes, uint64_t offset, uint32_t class)
{
    uint32_t bit;
    oa_word *word = locate(offset, class, &bit);
    oa_lanes group = oa_lanes_like(lanes, (uintptr_t)word);
    uint64_t bits = 0, freed = 0;
    bool is_repeat = false;
    for (oa_lanes rest = lanes; rest; rest &= rest - 1) {
        uint64_t other = oa_bit(oa_shuffle(lanes, oa_first_bit(rest), bit));
        is_repeat = oa_leads(rest) ? bits & other : is_repeat;
        bits |= group & oa_bit(oa_first_bit(rest)) ? other : 0;
    }
    /* The leaders' releases are to cover the other lanes' accesses too. */
    oa_sync_lanes(lanes);
    if (word && oa_leads(group)) {
        /* Release: see take_slots. */
        freed = oa_and(word, ~bits, OA_RELEASE, OA_DEVICE) & bits;
        if (freed)
            oa_pages_give_back(offset / OA_PAGE, oa_count_bits(freed));
    }
    return oa_shuffle_word(lanes, oa_first_bit(group), freed) & oa_bit(bit) && !is_repeat;
}

OA_INLINE void oa_slab_free_alone(uint64_t offset, uint32_t class)
{
    uint32_t slot = (uint32_t)(offset % OA_PAGE) / oa_pool_class_size(class);
    /* Release: see take_slots. */
    oa_and(&oa_page_records(offset / OA_PAGE)->slots[slot / 64], ~oa_bit(slot % 64), OA_RELEASE,
           OA_DEVICE);
    oa_pages_give_back(offset / OA_PAGE, 1);
}
