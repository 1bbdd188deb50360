#include "machine/gate.h"

OA_THREAD_LOCAL const void *oa_gate_context;

/* The calling conventions of 64-bit Linux pass six such words in registers, used or not. */
typedef long function(long, long, long, long, long, long);

/* The gates are compiled, since a process may be forbidden to write code. A runtime needs up to 50.
 */
enum { GATE_COUNT = 512 };

/* A record is complete before its gate's address is given out, and then never changes. */
static struct {
    function *target;
    const void *context;
} records[GATE_COUNT];
static size_t used;

/* The call must be a jump at every level of optimisation, or the target would see the gate as its
 * caller. */
#ifdef __clang__
#define GATE_ATTRIBUTES __attribute__((no_sanitize("address", "thread", "undefined")))
#if __has_attribute(musttail)
#define JUMP __attribute__((musttail)) return
#endif
#else
#define GATE_ATTRIBUTES                                                                            \
    __attribute__((optimize("O2"), no_sanitize("address", "thread", "undefined")))
#endif
#ifndef JUMP
#define JUMP return
#endif

/* These count in octal. */
/* clang-format off */
#define EIGHT(each, n) \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) \
    EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
    EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define EACH_GATE(each) \
    SIXTY_FOUR(each, 00) SIXTY_FOUR(each, 01) SIXTY_FOUR(each, 02) SIXTY_FOUR(each, 03) \
    SIXTY_FOUR(each, 04) SIXTY_FOUR(each, 05) SIXTY_FOUR(each, 06) SIXTY_FOUR(each, 07)
/* clang-format on */

#define DEFINE(number)                                                                             \
    static GATE_ATTRIBUTES long gate_##number(long a, long b, long c, long d, long e, long f)      \
    {                                                                                              \
        oa_gate_context = records[number].context;                                                 \
        JUMP records[number].target(a, b, c, d, e, f);                                             \
    }
EACH_GATE(DEFINE)

#define NAME(number) gate_##number,
static function *const gates[GATE_COUNT] = {EACH_GATE(NAME)};

uintptr_t oa_gate_for(uintptr_t target, const void *context)
{
    for (size_t i = 0; i < used; i++)
        if ((uintptr_t)records[i].target == target && records[i].context == context)
            return (uintptr_t)gates[i];
    if (used == GATE_COUNT)
        return 0;
    records[used].target = (function *)target;
    records[used].context = context;
    return (uintptr_t)gates[used++];
}

uintptr_t oa_gate_target(uintptr_t address)
{
    for (size_t i = 0; i < used; i++)
        if ((uintptr_t)gates[i] == address)
            return (uintptr_t)records[i].target;
    return address;
}
