/* A reservation is an addition to the page's word, because among a hundred warps a compare-and-swap
 * would succeed once for each trip to memory. The old word tells how much of it holds, and the rest
 * is given back. Opening a page for a class needs the word to be zero, and closing it needs the
 * count to be zero, so the class is fixed for as long as anyone has added to the count.
 * tests/device/models/pool.pml checks this.
 *
 * Each class lists its pages that have room, in a bitmap under one word of summary, and uses those
 * before it opens another. The lists are hints, so their orders are relaxed: the page's word
 * decides, and all pages are searched before a request is refused. */
#include "memory/pages.h"

#include "base/warp.h"
#include "memory/classes.h"

enum { COUNT_SHIFT = 32, COUNT_BITS = 24, CLASS_SHIFT = COUNT_SHIFT + COUNT_BITS };
enum { SPARE_PAGES = 8, MOST_SPREAD_DOUBLINGS = 5, MOST_WIDE_SPREAD_DOUBLINGS = 10 };

#define NO_PAGE UINT32_MAX

static uint32_t class_in(uint64_t word)
{
    return word >> CLASS_SHIFT;
}

static uint32_t count_in(uint64_t word)
{
    return word >> COUNT_SHIFT & oa_low_bits(COUNT_BITS);
}

/* Whether COUNT is at least the class's slots, without a division. */
static bool fills_a_page(uint32_t count, uint32_t class)
{
    return (uint64_t)(count + 1) * oa_pool_class_size(class) > OA_PAGE;
}

static bool has_room(uint64_t word, uint32_t class)
{
    return class_in(word) == class && !fills_a_page(count_in(word), class);
}

/* Relaxed: whatever is done with it is checked by a later change of the word. */
static uint64_t glance_at(uint32_t page)
{
    return oa_load(&oa_pool_head()->pages[page], OA_RELAXED, OA_DEVICE);
}

uint32_t oa_page_class(uint32_t page)
{
    return class_in(glance_at(page));
}

/* ---- The lists ---- */

/* The words of a list for each bit of its summary. */
static uint32_t group_size(void)
{
    return (oa_list_words() + 63) / 64;
}

static inline OA_INLINE void list(uint32_t page, uint32_t class)
{
    if (!oa_or(&oa_list_of(class)[page / 64], oa_bit(page % 64), OA_RELAXED, OA_DEVICE))
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): with a page, there is a group
        oa_or(&oa_pool_head()->listed_groups[class], oa_bit(page / 64 / group_size()), OA_RELAXED,
              OA_DEVICE);
}

/* The second look is for a slot that was freed, and listed, in the meantime. */
static OA_OUTLINE void unlist(uint32_t page, uint32_t class)
{
    oa_share_registers();
    uint64_t bit = oa_bit(page % 64);
    if (oa_and(&oa_list_of(class)[page / 64], ~bit, OA_RELAXED, OA_DEVICE) & bit &&
        has_room(glance_at(page), class))
        list(page, class);
}

/* Six bits of CHOICE count. */
static uint32_t pick_bit(uint64_t bits, uint32_t choice)
{
    return oa_ranked_bit(bits, choice % 64 * oa_count_bits(bits) / 64);
}

static OA_OUTLINE uint32_t listed_in_group(uint32_t class, uint32_t group, uint32_t choice)
{
    oa_share_registers();
    uint32_t end = oa_lesser((group + 1) * group_size(), oa_list_words());
    for (uint32_t word = group * group_size(); word < end; word++) {
        uint64_t bits = oa_load(&oa_list_of(class)[word], OA_RELAXED, OA_DEVICE);
        if (bits)
            return word * 64 + pick_bit(bits, choice >> 10);
    }
    return NO_PAGE;
}

/* Each warp has its own CHOICE, so that they spread over the listed pages. */
static OA_OUTLINE uint32_t listed_page(uint32_t class, uint32_t choice)
{
    oa_word *summary = &oa_pool_head()->listed_groups[class];
    for (uint64_t groups = oa_load(summary, OA_RELAXED, OA_DEVICE); groups;) {
        uint32_t group = pick_bit(groups, choice >> 4);
        uint32_t page = listed_in_group(class, group, choice);
        if (page != NO_PAGE)
            return page;
        groups = oa_and(summary, ~oa_bit(group), OA_RELAXED, OA_DEVICE) & ~oa_bit(group);
        /* As in unlist. */
        if ((page = listed_in_group(class, group, choice)) != NO_PAGE) {
            oa_or(summary, oa_bit(group), OA_RELAXED, OA_DEVICE);
            return page;
        }
    }
    return NO_PAGE;
}

/* ---- One page ---- */

OA_INLINE void oa_pages_give_back(uint32_t page, uint32_t count)
{
    oa_word *word = &oa_pool_head()->pages[page];
    /* Release, with the acquire in reserve_in or in a run's claim: the slots are done with. */
    uint64_t old = oa_add(word, -((uint64_t)count << COUNT_SHIFT), OA_RELEASE, OA_DEVICE);
    uint32_t class = class_in(old), left = count_in(old) - count;
    uint64_t empty = (uint64_t)class << CLASS_SHIFT;
    if (class == 0)
        return;
    /* Relaxed: as a read-modify-write it passes on the releases before it. */
    if (left == 0 && oa_compare_swap(word, empty, 0, OA_RELAXED, OA_DEVICE) == empty)
        oa_add(&oa_pool_head()->slabs.live, -1, OA_RELAXED, OA_DEVICE);
    else if (!has_room(old, class) && !fills_a_page(left, class))
        list(page, class);
}

/* SEEN is what the page's word was a moment ago. */
static OA_OUTLINE struct oa_reservation reserve_in(uint32_t page, uint64_t seen, uint32_t class,
                                                   uint32_t wanted)
{
    oa_share_registers();
    oa_word *word = &oa_pool_head()->pages[page];
    uint32_t slots = oa_class_slots(class);
    struct oa_reservation got = {page, class, oa_lesser(wanted, slots), 0};
    uint64_t opened = (uint64_t)class << CLASS_SHIFT | (uint64_t)got.count << COUNT_SHIFT;
    /* Acquire, here and below: the page may have held blocks of another size. */
    if (seen == 0 && (seen = oa_compare_swap(word, 0, opened, OA_ACQUIRE, OA_DEVICE)) == 0) {
        oa_add(&oa_pool_head()->slabs.live, 1, OA_RELAXED, OA_DEVICE);
        if (got.count < slots)
            list(page, class);
        return got;
    }
    if (!has_room(seen, class))
        return (struct oa_reservation){0};

    uint32_t asked = oa_lesser(wanted, slots - count_in(seen));
    seen = oa_add(word, (uint64_t)asked << COUNT_SHIFT, OA_ACQUIRE, OA_DEVICE);
    got.before = count_in(seen);
    got.count = has_room(seen, class) ? oa_lesser(asked, slots - got.before) : 0;
    if (got.count < asked)
        oa_pages_give_back(page, asked - got.count);
    return got;
}

/* ---- The search ---- */

/* Counts from the other end. Slots fill the pool from the top, out of the way of large blocks. */
static uint32_t mirrored(uint32_t page)
{
    return oa_page_count() - 1 - page;
}

static bool is_within_sweep(uint64_t position)
{
    uint64_t live = oa_load(&oa_pool_head()->slabs.live, OA_RELAXED, OA_DEVICE);
    return position <= 2 * live + SPARE_PAGES;
}

/* A free page, if possible the one that lies DISTANCE beyond the sweep's next. */
static OA_OUTLINE uint32_t free_page(uint32_t distance)
{
    oa_share_registers();
    oa_word *sweep = &oa_pool_head()->slabs.position;
    uint32_t count = oa_page_count(), old = oa_load(sweep, OA_RELAXED, OA_DEVICE);
    uint32_t position = is_within_sweep(old) ? old : 0;
    for (uint32_t left = count; glance_at(mirrored(position)) != 0;) {
        if (--left == 0)
            return NO_PAGE;
        position = position + 1 < count ? position + 1 : 0;
    }
    if (position != old)
        oa_store(sweep, position, OA_RELAXED, OA_DEVICE);
    return mirrored(position + distance < count ? position + distance : position);
}

/* Warps that want the same page have to take turns, so each miss spreads them further. A page is
 * listed only a moment after it is opened, so the spread also bounds how many are opened in vain.
 * That is no concern for a warp that will fill most of one. */
static uint32_t distance_after(uint32_t misses, uint32_t class, uint32_t wanted)
{
    bool fills_it = fills_a_page(2 * wanted, class);
    uint32_t doublings = fills_it ? oa_lesser(3 * misses, MOST_WIDE_SPREAD_DOUBLINGS)
                                  : oa_lesser(misses, MOST_SPREAD_DOUBLINGS);
    uint32_t who = fills_it ? oa_warp_number() : class;
    return oa_scatter(oa_scatter(who) + misses) & oa_low_bits(doublings);
}

/* The page with room whose slots are the smallest that will do. */
static OA_OUTLINE uint32_t any_page(uint32_t *class, uint32_t alignment)
{
    oa_share_registers();
    uint32_t best = NO_PAGE, best_class = OA_SLOT_CLASSES + 1;
    for (uint32_t page = 0; page < oa_page_count() && best_class != *class; page++) {
        uint64_t word = glance_at(page);
        uint32_t other = class_in(word);
        if (other >= *class && other < best_class && has_room(word, other) &&
            oa_pool_class_size(other) % alignment == 0)
            best = page, best_class = other;
    }
    *class = best_class;
    return best;
}

OA_OUTLINE struct oa_reservation oa_pages_reserve(uint32_t class, uint32_t alignment,
                                                  uint32_t wanted)
{
    for (uint32_t misses = 0;;) {
        uint32_t found_class = class;
        uint32_t page = listed_page(class, oa_scatter(oa_warp_number() + misses));
        bool is_listed = page != NO_PAGE;
        if (!is_listed && (page = free_page(distance_after(misses, class, wanted))) == NO_PAGE &&
            (page = any_page(&found_class, alignment)) == NO_PAGE)
            return (struct oa_reservation){0};

        uint64_t seen = glance_at(page);
        struct oa_reservation got = {0};
        /* A closed page stays listed, but far from the others it would split a large free run. */
        if (!is_listed || seen != 0 || is_within_sweep(mirrored(page)))
            got = reserve_in(page, seen, found_class, wanted);
        if (is_listed && (got.count == 0 || fills_a_page(got.before + got.count, class)))
            unlist(page, class);
        if (got.count > 0)
            return got;
        misses += !is_listed;
    }
}
