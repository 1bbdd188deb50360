/* Worksharing loops, for each of four types of counter. Bounds are inclusive, and the compiler
 * always gives a step of one. */
#include "abi/compiler.h"
#include "base/message.h"
#include "work/dispatch.h"

enum {
    STATIC_CHUNKED = 33,
    STATIC = 34,
    DYNAMIC = 35,
    GUIDED = 36,
    RUNTIME = 37,
    AUTO = 38,
    ORDERED = 32, /* is added to those */
    DISTRIBUTE = 92,
    MODIFIERS = 3 << 29,
};

static uint64_t static_chunk(int32_t kind, int64_t chunk)
{
    kind &= ~MODIFIERS;
    return kind == STATIC || kind == DISTRIBUTE ? 0 : chunk > 0 ? chunk : 1;
}

static inline OA_INLINE void start_loop(int32_t kind, uint64_t first, uint64_t count, int64_t chunk)
{
    kind &= ~MODIFIERS;
    bool is_ordered = kind >= STATIC_CHUNKED + ORDERED && kind <= AUTO + ORDERED;
    kind -= is_ordered ? ORDERED : 0;
    enum oa_schedule schedule = kind == STATIC || kind == STATIC_CHUNKED ? OA_STATIC
                                : kind == GUIDED                         ? OA_GUIDED
                                                                         : OA_DYNAMIC;
    if (kind == RUNTIME) {
        schedule = oa_controls()->schedule & ~OA_MONOTONIC;
        schedule = schedule == OA_AUTO ? OA_DYNAMIC : schedule;
        chunk = oa_controls()->chunk;
    }
    oa_dispatch_start(schedule, is_ordered, first, count, kind == STATIC || chunk < 0 ? 0 : chunk);
}

/* The arithmetic is unsigned, so that a loop may span its type. */
#define COUNT(unsigned_type, lower, upper)                                                         \
    ((uint64_t)(unsigned_type)((unsigned_type)(upper) - (unsigned_type)(lower)) + 1)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_STATIC(name, type, unsigned_type, signed_type, share_for)                           \
    OA_INLINE void name(OA_CALLER, int32_t kind, int32_t *has_last, type *lower, type *upper,      \
                        signed_type *stride, OA_UNUSED signed_type step, signed_type chunk)        \
    {                                                                                              \
        *has_last = false;                                                                         \
        if (*upper < *lower)                                                                       \
            return;                                                                                \
        struct oa_share share =                                                                    \
            share_for(*lower, COUNT(unsigned_type, *lower, *upper), static_chunk(kind, chunk));    \
        *has_last = share.has_last;                                                                \
        *lower = (type)(*lower + share.start);                                                     \
        *upper = (type)(*lower + share.length - 1);                                                \
        *stride = (signed_type)share.stride;                                                       \
    }

#define DEFINE_LOOPS(suffix, type, unsigned_type, signed_type)                                     \
    DEFINE_STATIC(__kmpc_for_static_init_##suffix, type, unsigned_type, signed_type,               \
                  oa_thread_share)                                                                 \
    DEFINE_STATIC(__kmpc_distribute_static_init_##suffix, type, unsigned_type, signed_type,        \
                  oa_team_share)                                                                   \
                                                                                                   \
    OA_INLINE void __kmpc_dispatch_init_##suffix(OA_CALLER, int32_t kind, type lower, type upper,  \
                                                 OA_UNUSED signed_type step, signed_type chunk)    \
    {                                                                                              \
        start_loop(kind, lower, upper < lower ? 0 : COUNT(unsigned_type, lower, upper), chunk);    \
    }                                                                                              \
                                                                                                   \
    int32_t __kmpc_dispatch_next_##suffix(OA_CALLER, int32_t *has_last, type *lower, type *upper,  \
                                          signed_type *stride)                                     \
    {                                                                                              \
        struct oa_share piece;                                                                     \
        if (!oa_dispatch_next(&piece))                                                             \
            return false;                                                                          \
        *has_last |= piece.has_last;                                                               \
        *lower = piece.length > 0 ? (type)piece.start : 1;                                         \
        *upper = piece.length > 0 ? (type)(piece.start + piece.length - 1) : 0;                    \
        *stride = 1;                                                                               \
        return true;                                                                               \
    }                                                                                              \
                                                                                                   \
    void __kmpc_dispatch_fini_##suffix(OA_CALLER)                                                  \
    {                                                                                              \
    }

DEFINE_LOOPS(4, int32_t, uint32_t, int32_t)
DEFINE_LOOPS(4u, uint32_t, uint32_t, int32_t)
DEFINE_LOOPS(8, int64_t, uint64_t, int64_t)
DEFINE_LOOPS(8u, uint64_t, uint64_t, int64_t)
// NOLINTEND(bugprone-macro-parentheses)

void __kmpc_for_static_fini(OA_CALLER)
{
}

OA_INLINE void __kmpc_distribute_static_fini(OA_CALLER)
{
    oa_distribute_end();
}

void __kmpc_dispatch_deinit(OA_CALLER)
{
}

/* The way in which such loops are handed out has put their iterations in order already. */
void __kmpc_ordered(OA_CALLER)
{
    if (!oa_dispatch_can_order())
        oa_stop(OA_ORDERED_REFUSAL, 0, 0);
}

void __kmpc_end_ordered(OA_CALLER)
{
}

void __kmpc_doacross_init(OA_CALLER, OA_UNUSED int32_t depth, OA_UNUSED const void *bounds)
{
    oa_doacross_start();
}

void __kmpc_doacross_wait(OA_CALLER, OA_UNUSED const int64_t *iteration)
{
}

void __kmpc_doacross_post(OA_CALLER, OA_UNUSED const int64_t *iteration)
{
}

void __kmpc_doacross_fini(OA_CALLER)
{
    oa_doacross_end();
}
