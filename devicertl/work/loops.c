#include "work/loops.h"

#include "base/numbers.h"
#include "team/threads.h"

/* How a loop is handed out. In a round all threads ask once and then meet, so that a count of the
 * requests tells each which round it is in. */
enum way { WHOLE, ON_DEMAND, SHRINKING, IN_ROUNDS, ONE_PER_ROUND };

/* For serial code, and for the outermost region. */
static OA_TEAM_SHARED struct oa_loop team_loops[2];

OA_INLINE struct oa_share oa_share_of(struct oa_place place, uint64_t count, uint64_t chunk)
{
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

OA_INLINE struct oa_share oa_thread_share(uint64_t count, uint64_t chunk)
{
    struct oa_thread *thread = oa_thread_if_any();
    struct oa_place place = oa_place();
    if (thread && thread->context.is_in_doacross) {
        if (place.number != 0)
            return (struct oa_share){count, 0, 0, false};
        place.threads = 1;
    }
    return oa_share_of(place, count, chunk);
}

static volatile struct oa_loop *current_loop(void)
{
    uint32_t level = oa_level();
    return level > 1 ? &oa_thread_if_any()->context.loop : (struct oa_loop *)&team_loops[level];
}

/* No thread ever waits inside `ordered`, where lockstep would stop the one that it waits for.
 * Instead one piece runs at a time. */
static enum way way_for(enum oa_schedule schedule, bool is_ordered, uint32_t threads)
{
    struct oa_thread *thread = oa_thread_if_any();
    if (threads == 1 || (thread && thread->context.is_in_doacross))
        return WHOLE;
    if (is_ordered)
        return schedule == OA_STATIC ? ONE_PER_ROUND : WHOLE;
    return schedule == OA_DYNAMIC ? ON_DEMAND : schedule == OA_GUIDED ? SHRINKING : IN_ROUNDS;
}

void oa_loop_start(enum oa_schedule schedule, bool is_ordered, uint64_t first, uint64_t count,
                   uint64_t chunk)
{
    struct oa_place place = oa_place();
    /* After `nowait`, some may still be in the loop before. */
    oa_barrier();
    if (place.number == 0)
        *current_loop() = (struct oa_loop){
            0, first, count, oa_lesser(schedule == OA_STATIC ? chunk : oa_greater(chunk, 1), count),
            way_for(schedule, is_ordered, place.threads)};
    oa_barrier();
}

/* Relaxed, here and below: the progress guards no memory. */
static struct oa_share shrinking_piece(oa_word *progress, uint64_t count, uint64_t chunk,
                                       uint32_t threads)
{
    for (uint64_t start = oa_load(progress, OA_RELAXED, OA_TEAM), seen;; start = seen) {
        uint64_t left = count - start;
        uint64_t length =
            oa_lesser(oa_greater(chunk, left / threads + (left % threads != 0)), left);
        if (left == 0 ||
            (seen = oa_compare_swap(progress, start, start + length, OA_RELAXED, OA_TEAM)) == start)
            return (struct oa_share){.start = start, .length = length};
    }
}

static uint64_t piece_count(uint64_t count, uint64_t chunk, uint32_t threads)
{
    return chunk == 0 ? oa_lesser(threads, count) : (count - 1) / chunk + 1;
}

static struct oa_share piece_at(uint64_t index, uint64_t count, uint64_t chunk, uint32_t threads)
{
    if (index >= piece_count(count, chunk, threads))
        return (struct oa_share){0};
    if (chunk == 0)
        return oa_share_of((struct oa_place){index, threads}, count, 0);
    return (struct oa_share){.start = index * chunk,
                             .length = oa_lesser(chunk, count - index * chunk)};
}

bool oa_loop_next(struct oa_share *piece)
{
    volatile struct oa_loop *loop = current_loop();
    oa_word *progress = (oa_word *)&loop->progress;
    uint64_t first = loop->first, count = loop->count, chunk = loop->chunk;
    enum way way = loop->way;
    struct oa_place place = oa_place();
    bool goes_on = false;
    *piece = (struct oa_share){0};
    if (count == 0)
        return false;
    if (way == WHOLE) {
        if (place.number == 0 && oa_add(progress, 1, OA_RELAXED, OA_TEAM) == 0)
            piece->length = count;
    } else if (way == ON_DEMAND) {
        *piece = piece_at(oa_add(progress, 1, OA_RELAXED, OA_TEAM), count, chunk, place.threads);
    } else if (way == SHRINKING) {
        *piece = shrinking_piece(progress, count, chunk, place.threads);
    } else {
        uint64_t round = oa_add(progress, 1, OA_RELAXED, OA_TEAM) / place.threads;
        uint64_t lowest = way == IN_ROUNDS ? round * place.threads : round;
        oa_barrier();
        goes_on = lowest < piece_count(count, chunk, place.threads);
        if (way == IN_ROUNDS || round % place.threads == place.number)
            *piece = piece_at(way == IN_ROUNDS ? lowest + place.number : round, count, chunk,
                              place.threads);
    }
    piece->has_last = piece->length > 0 && piece->start + piece->length == count;
    piece->start += first;
    return goes_on || piece->length > 0;
}

void oa_doacross_start(void)
{
    if (oa_place().threads > 1)
        oa_thread()->context.is_in_doacross = true;
}

void oa_doacross_end(void)
{
    if (oa_place().threads > 1)
        oa_thread()->context.is_in_doacross = false;
}
