#include "machine/unwind.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unwind.h>

#include "base/bits.h"

enum {
    OWN_FRAMES = 16, /* more than lie between an entry point and here */
    WALKED = OWN_FRAMES + OA_MOST_FRAMES + 1,
    STEP_BITS = 17,
    DISTANCE_BITS = 24,
    MOST_DISTANCE = (1 << DISTANCE_BITS) - 1
};

/* Arm may keep a signature in the high bits of a return address. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

static struct {
    __typeof__(_Unwind_Backtrace) *backtrace;
    __typeof__(_Unwind_GetIP) *get_ip;
    __typeof__(_Unwind_GetCFA) *get_cfa;
} unwinder;

/* Release and acquire: the unwinder is filled in when this is seen. */
static atomic_bool can_unwind;

/* Each is the hash of a word's address and value, with the distance in words to the next return
 * address in its low bits. Zero words end the stack. Relaxed: a step is whole in itself. */
static _Atomic uint64_t steps[1 << STEP_BITS];

void oa_unwind_prepare(void)
{
    if (atomic_load_explicit(&can_unwind, memory_order_acquire))
        return;
    void *library = dlopen(LIBGCC_S_SO, RTLD_NOW);
    if (!library)
        return;
    unwinder.backtrace = (__typeof__(unwinder.backtrace))dlsym(library, "_Unwind_Backtrace");
    unwinder.get_ip = (__typeof__(unwinder.get_ip))dlsym(library, "_Unwind_GetIP");
    unwinder.get_cfa = (__typeof__(unwinder.get_cfa))dlsym(library, "_Unwind_GetCFA");
    atomic_store_explicit(&can_unwind, unwinder.backtrace && unwinder.get_ip && unwinder.get_cfa,
                          memory_order_release);
}

/* ---- Steps ---- */

OA_INLINE uint64_t hash_of(const uintptr_t *word, uintptr_t address)
{
    return (((uintptr_t)word << 13) ^ address) * UINT64_C(0x9e3779b97f4a7c15);
}

OA_INLINE bool is_step_for(uint64_t step, uint64_t hash)
{
    return (step ^ hash) >> DISTANCE_BITS == 0;
}

/* A step has either of two neighbouring places. */
OA_INLINE _Atomic uint64_t *place_of(uint64_t hash, uint64_t *step)
{
    size_t index = hash >> (64 - STEP_BITS);
    *step = atomic_load_explicit(&steps[index], memory_order_relaxed);
    if (OA_LIKELY(is_step_for(*step, hash)) || *step == 0)
        return &steps[index];
    *step = atomic_load_explicit(&steps[index ^ 1], memory_order_relaxed);
    return &steps[index ^ 1];
}

/* ---- Learning ---- */

struct walk {
    size_t count;
    uintptr_t addresses[WALKED];
    const uintptr_t *words[WALKED]; /* where each lies, or NULL */
    const uintptr_t *bottom;        /* of the frame that returns to the next one */
};

/* x86 has the return address at the top of the frame. Arm has it in a record at either end. */
__attribute__((no_sanitize("address", "thread"))) static const uintptr_t *
find_word(const uintptr_t *bottom, const uintptr_t *top, uintptr_t address)
{
    if ((top[-1] & ADDRESS_MASK) == address)
        return top - 1;
#ifndef __x86_64__
    for (const uintptr_t *word = bottom; bottom && word < top && word < bottom + 64; word++)
        if ((*word & ADDRESS_MASK) == address)
            return word;
#endif
    (void)bottom;
    return NULL;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
    struct walk *walk = argument;
    uintptr_t address = unwinder.get_ip(context);
    const uintptr_t *top = (const uintptr_t *)unwinder.get_cfa(context);
    if (address == 0)
        return _URC_END_OF_STACK;
    walk->addresses[walk->count] = address;
    walk->words[walk->count] = find_word(walk->bottom, top, address);
    walk->bottom = top;
    return ++walk->count < WALKED ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static __attribute__((noinline)) size_t learn(uintptr_t *addresses, size_t most, const void *caller)
{
    struct walk walk = {0};
    unwinder.backtrace(visit, &walk);
    size_t count = 0;
    for (size_t i = 0; i < walk.count; i++) {
        if (count < most && (count > 0 || walk.addresses[i] == (uintptr_t)caller))
            addresses[count++] = walk.addresses[i];
        bool is_last = i + 1 == walk.count;
        if (!walk.words[i] || (is_last ? walk.count == WALKED : !walk.words[i + 1]))
            continue;
        uint64_t distance = is_last ? 0 : (uint64_t)(walk.words[i + 1] - walk.words[i]);
        uint64_t hash = hash_of(walk.words[i], walk.addresses[i]), old;
        if (distance <= MOST_DISTANCE)
            atomic_store_explicit(place_of(hash, &old),
                                  (hash & ~(uint64_t)MOST_DISTANCE) | distance,
                                  memory_order_relaxed);
    }
    return count;
}

__attribute__((noinline, no_sanitize("address", "thread"))) size_t oa_unwind(uintptr_t *addresses,
                                                                             size_t most,
                                                                             const void *caller)
{
    if (!atomic_load_explicit(&can_unwind, memory_order_acquire))
        return 0;
    uintptr_t found[OA_MOST_FRAMES];
    const uintptr_t *word = (const uintptr_t *)__builtin_frame_address(0) + 1;
    size_t count = 0;
    for (size_t walked = 0; count < most && (count > 0 || walked < OWN_FRAMES); walked++) {
        uintptr_t address = *word & ADDRESS_MASK;
        uint64_t hash = hash_of(word, address), step;
        place_of(hash, &step);
        if (OA_UNLIKELY(!is_step_for(step, hash))) {
            count = learn(found, most, caller);
            break;
        }
        if (count > 0 || address == (uintptr_t)caller)
            found[count++] = address;
        if ((step & MOST_DISTANCE) == 0)
            break;
        word += step & MOST_DISTANCE;
    }
    /* Only now, since a path may turn out to be wrong halfway. */
    for (size_t i = 0; i < count; i++)
        addresses[i] = found[i];
    return count;
}
