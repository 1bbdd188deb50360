#include "work/loops.h"

#include "base/numbers.h"
#include "team/threads.h"

/* Each thread that changes these stores the same value before it reads them. */
static OA_TEAM_SHARED uint64_t distributed_end; /* zero unless a combined loop is running */
static OA_TEAM_SHARED uint32_t first_threads_number;
static volatile OA_TEAM_SHARED bool spans_chunks;

void oa_loops_start(void)
{
    distributed_end = 0;
    first_threads_number = 0;
    spans_chunks = false;
}

OA_INLINE struct oa_share oa_share_of(struct oa_place place, uint64_t count, uint64_t chunk)
{
    __builtin_assume(place.threads > 0);
    if (chunk == 0) {
        uint64_t least = count / place.threads, longer = count % place.threads;
        uint64_t start = place.number * least + oa_lesser(place.number, longer);
        uint64_t length = least + (place.number < longer);
        return (struct oa_share){start, length, count - start,
                                 length > 0 && start + length == count};
    }
    /* Whatever would overflow is past the end. */
    uint64_t start, stride;
    if (__builtin_mul_overflow(chunk, place.number, &start) || start >= count)
        return (struct oa_share){count, 0, 0, false};
    if (__builtin_mul_overflow(chunk, place.threads, &stride))
        stride = UINT64_MAX;
    return (struct oa_share){start, oa_lesser(chunk, count - start),
                             oa_lesser(stride, count - start),
                             (count - 1) / chunk % place.threads == place.number};
}

OA_INLINE struct oa_share oa_team_share(uint64_t first, uint64_t count, uint64_t chunk)
{
    struct oa_share share =
        oa_share_of((struct oa_place){oa_block_index(), oa_block_count()}, count, chunk);
    if (oa_is_born_spmd()) {
        distributed_end = first + count;
        share.has_last &= oa_thread_index() == 0;
    }
    return share;
}

bool oa_is_final_chunk(uint64_t end)
{
    return oa_is_born_spmd() && end == distributed_end;
}

/* A kernel that may nest regions tells a nested one by the team's size, so it must close each. */
OA_INLINE void oa_region_opened(uint32_t threads)
{
    if (oa_is_born_spmd() && !oa_may_nest())
        spans_chunks = distributed_end != 0 && threads == oa_block_size();
}

OA_INLINE bool oa_region_spans_chunks(void)
{
    return oa_is_born_spmd() && !oa_may_nest() && spans_chunks;
}

OA_INLINE void oa_distribute_end(void)
{
    if (!oa_region_spans_chunks())
        return;
    oa_sync_block();
    oa_set_team_size(0);
    spans_chunks = false;
}

/* The final chunk changes the threads' numbers, which those in earlier chunks must not see. */
OA_INLINE void oa_await_earlier_chunks(uint64_t end)
{
    if (oa_is_final_chunk(end) && oa_region_spans_chunks())
        oa_sync_block();
}

uint32_t oa_thread_number(void)
{
    uint32_t index = oa_thread_index(), traded = oa_is_born_spmd() ? first_threads_number : 0;
    return index == 0 ? traded : index == traded ? 0 : index;
}

/* With no division for the usual schedule, which would cost every kernel registers. */
static inline OA_INLINE uint32_t owner_of_last(uint64_t count, uint64_t chunk, uint32_t threads)
{
    if (chunk == 0)
        return oa_lesser(count, threads) - 1;
    uint64_t piece = (count - 1) / chunk, step = threads;
    while (step <= piece / 2)
        step *= 2;
    for (; piece >= threads; step /= 2)
        piece -= piece >= step ? step : 0;
    return piece;
}

OA_INLINE struct oa_place oa_place_in_loop(uint64_t first, uint64_t count, uint64_t chunk)
{
    struct oa_place place = oa_place();
    if (place.threads > 1 && oa_is_final_chunk(first + count)) {
        oa_await_earlier_chunks(first + count);
        first_threads_number = owner_of_last(count, chunk, place.threads);
        place.number = oa_thread_number();
    }
    return place;
}

OA_INLINE struct oa_share oa_thread_share(uint64_t first, uint64_t count, uint64_t chunk)
{
    struct oa_place place = oa_place_in_loop(first, count, chunk);
    if (oa_is_in_doacross()) {
        if (place.number != 0)
            return (struct oa_share){count, 0, 0, false};
        place.threads = 1;
    }
    return oa_share_of(place, count, chunk);
}

bool oa_is_in_doacross(void)
{
    struct oa_thread_state *thread = oa_thread_if_any();
    return thread && thread->context.is_in_doacross;
}

void oa_doacross_start(void)
{
    if (oa_place().threads > 1)
        oa_thread_state()->context.is_in_doacross = true;
}

void oa_doacross_end(void)
{
    if (oa_place().threads > 1)
        oa_thread_state()->context.is_in_doacross = false;
}
