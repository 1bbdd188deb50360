/* flang's worksharing loops. It passes the body as a function of the iteration's number, which
 * counts from zero, and leaves the loop to the runtime. A chunk of zero is the default. */
#include "abi/compiler.h"
#include "base/numbers.h"
#include "team/place.h"

static struct oa_place team_place(void)
{
    return (struct oa_place){oa_block_index(), oa_block_count()};
}

/* Runs the statement after it for each NUMBER in [FIRST, END) that falls to PLACE. A loop's length
 * is below 2^63, so nothing overflows. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define EACH_CHUNK(start, first, end, place, chunk)                                                \
    for (uint64_t start = (first) + (place).number * (chunk); start < (end);                       \
         start += (place).threads * (chunk))

/* All are always inlined, so that the body is called directly, and from one place. */
#define DEFINE_LOOPS(suffix, type)                                                                 \
    typedef void body_##suffix(type iteration, void *data);                                        \
                                                                                                   \
    static inline OA_INLINE void share_##suffix(body_##suffix *body, void *data, uint64_t first,   \
                                                uint64_t end, struct oa_place place, type chunk)   \
    {                                                                                              \
        uint64_t length = chunk > 0 ? (uint64_t)chunk : 1;                                         \
        EACH_CHUNK(start, first, end, place, length)                                               \
        for (uint64_t i = 0; i < length && start + i < end; i++)                                   \
            body((type)(start + i), data);                                                         \
    }                                                                                              \
                                                                                                   \
    /* flang 22 leaves out the barrier that ends the construct, with nowait or without. */         \
    OA_INLINE void __kmpc_for_static_loop_##suffix(OA_LOCATION, body_##suffix *body, void *data,   \
                                                   type count, OA_UNUSED type threads, type chunk, \
                                                   OA_UNUSED int8_t has_one_each)                  \
    {                                                                                              \
        share_##suffix(body, data, 0, count > 0 ? count : 0, oa_place(), chunk);                   \
        oa_barrier();                                                                              \
    }                                                                                              \
                                                                                                   \
    OA_INLINE void __kmpc_distribute_static_loop_##suffix(OA_LOCATION, body_##suffix *body,        \
                                                          void *data, type count, type chunk,      \
                                                          OA_UNUSED int8_t has_one_each)           \
    {                                                                                              \
        share_##suffix(body, data, 0, count > 0 ? count : 0, team_place(), chunk);                 \
    }                                                                                              \
                                                                                                   \
    OA_INLINE void __kmpc_distribute_for_static_loop_##suffix(                                     \
        OA_LOCATION, body_##suffix *body, void *data, type count, OA_UNUSED type threads,          \
        type team_chunk, type chunk, OA_UNUSED int8_t has_one_each)                                \
    {                                                                                              \
        struct oa_place place = oa_place(), team = team_place();                                   \
        uint64_t end = count > 0 ? count : 0;                                                      \
        uint64_t length = team_chunk > 0 ? (uint64_t)team_chunk                                    \
                                         : place.threads * (chunk > 0 ? (uint64_t)chunk : 1);      \
        EACH_CHUNK(start, 0, end, team, length)                                                    \
        share_##suffix(body, data, start, oa_lesser(start + length, end), place, chunk);           \
    }

DEFINE_LOOPS(4, int32_t)
DEFINE_LOOPS(4u, uint32_t)
DEFINE_LOOPS(8, int64_t)
DEFINE_LOOPS(8u, uint64_t)
// NOLINTEND(bugprone-macro-parentheses)
