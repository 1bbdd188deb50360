#include "cpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "memory/layout.h"
#include "support/case.h"

enum { MOST_LANES = 32, MOST_THREADS = 64, YIELD_PERIOD = 13 };

/* Each lane leaves its value and mask, and the last one of a mask completes it for all. */
struct warp {
    pthread_mutex_t lock;
    pthread_cond_t completed;
    oa_lanes waiting, masks[MOST_LANES];
    uint32_t values[MOST_LANES], results[MOST_LANES][MOST_LANES];
};

static struct warp warps_of_team[MOST_THREADS];
static unsigned team_warps = 1, warp_lanes = 1;
static void (*team_function)(unsigned thread);
static _Thread_local unsigned own_thread;
static _Thread_local uint64_t updates;

void start_pool(size_t size)
{
    free((void *)oa_services.pool);
    char *pool = aligned_alloc(OA_DEVICE_POOL_ALIGNMENT, size);
    CHECK(pool);
    size_t records = oa_device_pool_records_size(size);
    memset(pool, 0, records);
    memset(pool + records, 0xa5, oa_lesser(size - records, MIB));
    oa_services.pool = (uintptr_t)pool;
    oa_services.pool_size = size;
    CHECK((uintptr_t)oa_list_of(OA_SLOT_CLASSES + 1) <= oa_pool_start());
}

size_t pool_capacity(void)
{
    return (size_t)oa_page_count() * OA_PAGE;
}

void check_pool_is_empty(void)
{
    CHECK(oa_pool_head()->runs.live == 0 && oa_pool_head()->slabs.live == 0);
    void *all = oa_pool_allocate(pool_capacity(), 1);
    CHECK(all && !oa_pool_allocate(1, 1) && oa_pool_free(all));
}

static void *run_thread(void *thread)
{
    own_thread = (uintptr_t)thread;
    team_function(own_thread);
    return NULL;
}

void run_team(unsigned warps, unsigned lanes, void (*function)(unsigned thread))
{
    pthread_t threads[MOST_THREADS] = {0};
    CHECK(lanes <= MOST_LANES && warps * lanes <= MOST_THREADS);
    team_warps = warps, warp_lanes = lanes, team_function = function;
    for (unsigned i = 0; i < warps; i++)
        warps_of_team[i] =
            (struct warp){.lock = PTHREAD_MUTEX_INITIALIZER, .completed = PTHREAD_COND_INITIALIZER};
    for (uintptr_t i = 0; i < (uintptr_t)warps * lanes; i++)
        CHECK(pthread_create(&threads[i], NULL, run_thread, (void *)i) == 0);
    for (unsigned i = 0; i < warps * lanes; i++)
        pthread_join(threads[i], NULL);
    team_warps = warp_lanes = 1;
}

uint64_t updates_made(void)
{
    return updates;
}

/* Gives the values of LANES. */
static const uint32_t *exchange(oa_lanes lanes, uint32_t value)
{
    struct warp *warp = &warps_of_team[own_thread / warp_lanes];
    unsigned lane = oa_lane_index();
    CHECK(lanes & oa_bit(lane));
    if (warp_lanes == 1)
        return warp->values[0] = value, warp->values;
    pthread_mutex_lock(&warp->lock);
    warp->values[lane] = value;
    warp->masks[lane] = lanes;
    warp->waiting |= oa_bit(lane);
    bool is_complete = (warp->waiting & lanes) == lanes;
    for (oa_lanes rest = lanes; rest; rest &= rest - 1)
        is_complete &= warp->masks[oa_first_bit(rest)] == lanes;
    if (is_complete) {
        for (oa_lanes rest = lanes; rest; rest &= rest - 1)
            memcpy(warp->results[oa_first_bit(rest)], warp->values, sizeof warp->values);
        warp->waiting &= ~lanes;
        pthread_cond_broadcast(&warp->completed);
    }
    while (warp->waiting & oa_bit(lane))
        pthread_cond_wait(&warp->completed, &warp->lock);
    pthread_mutex_unlock(&warp->lock);
    return warp->results[lane];
}

uint32_t oa_thread_index(void)
{
    return own_thread;
}

uint32_t oa_block_size(void)
{
    return team_warps * warp_lanes;
}

uint32_t oa_block_index(void)
{
    return 0;
}

uint32_t oa_warp_size(void)
{
    return warp_lanes;
}

uint32_t oa_lane_index(void)
{
    return own_thread % warp_lanes;
}

oa_lanes oa_active_lanes(void)
{
    return oa_low_bits(warp_lanes);
}

oa_lanes oa_ballot(oa_lanes lanes, bool vote)
{
    const uint32_t *votes = exchange(lanes, vote);
    oa_lanes result = 0;
    for (oa_lanes rest = lanes; rest; rest &= rest - 1)
        result |= (oa_lanes)votes[oa_first_bit(rest)] << oa_first_bit(rest);
    return result;
}

uint32_t oa_shuffle(oa_lanes lanes, uint32_t from_lane, uint32_t value)
{
    CHECK(lanes & oa_bit(from_lane));
    return exchange(lanes, value)[from_lane];
}

void oa_sync_lanes(oa_lanes lanes)
{
    exchange(lanes, 0);
}

void oa_sleep(void)
{
    sched_yield();
}

/* The orders are the runtime's own, so that ThreadSanitizer judges them. */
#define IN_ORDER(order, operation, ...)                                                            \
    ((order) == OA_RELAXED   ? operation(__VA_ARGS__, __ATOMIC_RELAXED)                            \
     : (order) == OA_ACQUIRE ? operation(__VA_ARGS__, __ATOMIC_ACQUIRE)                            \
     : (order) == OA_RELEASE ? operation(__VA_ARGS__, __ATOMIC_RELEASE)                            \
                             : operation(__VA_ARGS__, __ATOMIC_ACQ_REL))

/* With few cores, threads would seldom meet in the middle of a call otherwise. */
static void count_update(enum oa_fence_scope scope)
{
    (void)scope;
    if (++updates % YIELD_PERIOD == 0 && team_warps > 1)
        sched_yield();
}

void oa_share_registers(void)
{
}

uint64_t oa_load(oa_word *word, enum oa_order order, enum oa_fence_scope scope)
{
    (void)scope;
    return order == OA_ACQUIRE ? __atomic_load_n(word, __ATOMIC_ACQUIRE)
                               : __atomic_load_n(word, __ATOMIC_RELAXED);
}

void oa_store(oa_word *word, uint64_t value, enum oa_order order, enum oa_fence_scope scope)
{
    (void)scope;
    if (order == OA_RELEASE)
        __atomic_store_n(word, value, __ATOMIC_RELEASE);
    else
        __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

#define DEFINE_UPDATE(name, operation)                                                             \
    uint64_t name(oa_word *word, uint64_t value, enum oa_order order, enum oa_fence_scope scope)   \
    {                                                                                              \
        count_update(scope);                                                                       \
        return IN_ORDER(order, operation, word, value);                                            \
    }

DEFINE_UPDATE(oa_add, __atomic_fetch_add)
DEFINE_UPDATE(oa_or, __atomic_fetch_or)
DEFINE_UPDATE(oa_and, __atomic_fetch_and)

#define SWAP(word, value, order)                                                                   \
    __atomic_compare_exchange_n(word, &expected, value, false, order, __ATOMIC_RELAXED)

uint64_t oa_compare_swap(oa_word *word, uint64_t expected, uint64_t value, enum oa_order order,
                         enum oa_fence_scope scope)
{
    count_update(scope);
    (void)IN_ORDER(order, SWAP, word, value);
    return expected;
}
