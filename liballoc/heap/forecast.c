#include "heap/forecast.h"

#include "machine/residency.h"

enum { HABIT_BITS = 8 };

/* The guesses that each proof in a row buys. */
enum { PROOFS_COUNTED = 4 };
static const uint8_t guesses_of_density[PROOFS_COUNTED] = {4, 32, 64, 64};
/* A misplaced array stays slow for life, so one proof is not enough. */
static const uint8_t guesses_of_locality[PROOFS_COUNTED] = {0, 4, 32, 64};

struct trust {
    uint8_t proofs, guesses;
};

struct habit {
    uint64_t key;
    const struct oa_extent *watched; /* a live block that has not been looked at, or NULL */
    struct trust dense, local;
};

struct oa_forecast {
    int retained_node;
    struct habit habits[1 << HABIT_BITS];
};

_Static_assert(sizeof(struct oa_forecast) <= OA_METADATA_MAX, "a forecast is one record");

static void prove(struct trust *trust, const uint8_t guesses[PROOFS_COUNTED])
{
    trust->guesses = guesses[trust->proofs];
    trust->proofs += trust->proofs + 1 < PROOFS_COUNTED;
}

static struct habit *habit_at(const struct oa_page_heap *page_heap, uint8_t index)
{
    return &page_heap->forecast->habits[index];
}

bool oa_forecast_find(struct oa_page_heap *page_heap, const void *caller, size_t size,
                      uint8_t *habit)
{
    if (!page_heap->forecast)
        page_heap->forecast = oa_metadata_alloc(page_heap->shard, sizeof *page_heap->forecast);
    if (!page_heap->forecast)
        return false;
    /* Addresses have fewer than 58 bits. Places that meet in the table just start over. */
    uint64_t key = (uintptr_t)caller << 6 | oa_log2(size);
    *habit = (uint8_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HABIT_BITS));
    if (habit_at(page_heap, *habit)->key != key)
        *habit_at(page_heap, *habit) = (struct habit){.key = key};
    return true;
}

/* ---- Density ---- */

static void look_at_density(struct habit *habit)
{
    const struct oa_extent *block = habit->watched;
    habit->watched = NULL;
    /* Arrays are often allocated together and filled later, so an untouched one says nothing. */
    enum oa_density density = oa_sample_density(block->base, block->size);
    if (density == OA_SPARSE)
        habit->dense = (struct trust){0};
    else if (density == OA_DENSE && !block->region->huge)
        prove(&habit->dense, guesses_of_density);
}

bool oa_forecast_is_dense(struct oa_page_heap *page_heap, uint8_t habit)
{
    struct habit *found = habit_at(page_heap, habit);
    if (found->watched)
        look_at_density(found);
    return found->dense.guesses > 0;
}

void oa_forecast_watch_density(struct oa_page_heap *page_heap, const struct oa_extent *block)
{
    struct habit *habit = habit_at(page_heap, block->habit);
    habit->watched = block;
    habit->dense.guesses -= block->region->huge && habit->dense.guesses > 0;
}

void oa_forecast_learn_density(struct oa_page_heap *page_heap, const struct oa_extent *block)
{
    struct habit *habit = habit_at(page_heap, block->habit);
    if (habit->watched == block)
        look_at_density(habit);
}

/* ---- Locality ---- */

bool oa_forecast_is_local(struct oa_page_heap *page_heap, uint8_t habit)
{
    struct trust *local = &habit_at(page_heap, habit)->local;
    if (local->guesses == 0)
        return false;
    local->guesses--;
    return true;
}

static void change_node(struct oa_page_heap *page_heap, int node)
{
    struct oa_forecast *forecast = page_heap->forecast;
    oa_page_heap_purge(page_heap, SIZE_MAX);
    forecast->retained_node = node;
    for (size_t i = 0; i < OA_COUNT(forecast->habits); i++)
        forecast->habits[i].local = (struct trust){0};
}

bool oa_forecast_learn_locality(struct oa_page_heap *page_heap, const struct oa_extent *block)
{
    struct trust *local = &habit_at(page_heap, block->habit)->local;
    int node = oa_sample_node(block->base, block->size);
    if (node == OA_SEVERAL_NODES)
        *local = (struct trust){0};
    if (node < 0)
        return false;
    if (node != page_heap->forecast->retained_node)
        change_node(page_heap, node);
    if (block->was_fresh)
        prove(local, guesses_of_locality);
    return local->proofs > 1;
}
