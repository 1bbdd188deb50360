/* `critical`, `flush`, the lock routines, and atomic operations on wide types. */
#include "abi/compiler.h"
#include "base/message.h"
#include "base/numbers.h"
#include "base/warp.h"
#include "sync/lock.h"

/* The compiler has all of a warp's lanes go through the turns of the block's threads, and meet
 * after each. It has their mask from oa_active_lanes. */
void __kmpc_syncwarp(oa_lanes lanes)
{
    oa_sync_lanes(lanes);
}

/* A name is 32 bytes of zeros. */
static oa_word *lock_in(int32_t *name)
{
    return (oa_word *)oa_align_up((uintptr_t)name, sizeof(oa_word));
}

void __kmpc_critical(OA_CALLER, int32_t *name)
{
    OA_KEEP_THE_CALL();
    if (oa_lanes_move_in_lockstep() && oa_count_bits(oa_active_lanes()) > 1)
        oa_stop("flang 22 lets all lanes of a wavefront into `critical` at once; use `atomic` or a "
                "reduction",
                0, 0);
    oa_critical_enter(lock_in(name));
}

void __kmpc_critical_with_hint(OA_CALLER, int32_t *name, OA_UNUSED uint32_t hint)
{
    __kmpc_critical(location, caller, name);
}

void __kmpc_end_critical(OA_CALLER, int32_t *name)
{
    OA_KEEP_THE_CALL();
    oa_critical_leave(lock_in(name));
}

void __kmpc_flush(OA_LOCATION)
{
    /* A flush without a list is a strong one, for all threads of the device. */
    oa_fence(OA_ACQUIRE_RELEASE, OA_DEVICE);
}

#define DEFINE_LOCK(kind, prefix)                                                                  \
    void omp_init_##kind(oa_word *lock)                                                            \
    {                                                                                              \
        OA_KEEP_THE_CALL();                                                                        \
        oa_lock_init(lock);                                                                        \
    }                                                                                              \
                                                                                                   \
    void omp_init_##kind##_with_hint(oa_word *lock, OA_UNUSED int hint)                            \
    {                                                                                              \
        omp_init_##kind(lock);                                                                     \
    }                                                                                              \
                                                                                                   \
    void omp_destroy_##kind(OA_UNUSED oa_word *lock)                                               \
    {                                                                                              \
    }                                                                                              \
                                                                                                   \
    void omp_set_##kind(oa_word *lock)                                                             \
    {                                                                                              \
        OA_KEEP_THE_CALL();                                                                        \
        prefix##_take(lock);                                                                       \
    }                                                                                              \
                                                                                                   \
    void omp_unset_##kind(oa_word *lock)                                                           \
    {                                                                                              \
        OA_KEEP_THE_CALL();                                                                        \
        prefix##_release(lock);                                                                    \
    }                                                                                              \
                                                                                                   \
    int omp_test_##kind(oa_word *lock)                                                             \
    {                                                                                              \
        OA_KEEP_THE_CALL();                                                                        \
        return prefix##_try(lock);                                                                 \
    }

DEFINE_LOCK(lock, oa_lock)
DEFINE_LOCK(nest_lock, oa_nest_lock)

enum { OBJECT_LOCKS = 256 };

/* Under a lock: reads the object into OLD, and writes VALUE unless it differs from EXPECTED. Any of
 * the three may be NULL, and OLD may be the same as another. */
static bool update_locked(size_t size, char *object, char *old, const char *expected,
                          const char *value)
{
    static oa_word locks[OBJECT_LOCKS];
    oa_word *lock = &locks[oa_scatter((uintptr_t)object / 16) % OBJECT_LOCKS];
    bool matches = true;
    oa_critical_enter(lock);
    for (size_t i = 0; expected && i < size; i++)
        matches &= object[i] == expected[i];
    for (size_t i = 0; i < size; i++) {
        char byte = object[i];
        if (value && matches)
            object[i] = value[i];
        if (old)
            old[i] = byte;
    }
    oa_critical_leave(lock);
    return matches;
}

/* The lanes take turns, as at `critical`. The lock gives every order that can be asked for. */
static OA_OUTLINE bool update(size_t size, void *object, void *old, const void *expected,
                              const void *value)
{
    bool matches = false;
    oa_lanes lanes = oa_active_lanes();
    for (oa_lanes rest = lanes; rest; rest &= rest - 1) {
        if (oa_leads(rest))
            matches = update_locked(size, object, old, expected, value);
        oa_sync_lanes(lanes);
    }
    return matches;
}

/* C has these names for built-in functions. */
void oa_wide_load(size_t, void *, void *, int) __asm__("__atomic_load");
void oa_wide_store(size_t, void *, void *, int) __asm__("__atomic_store");
void oa_wide_exchange(size_t, void *, void *, void *, int) __asm__("__atomic_exchange");
bool oa_wide_swap(size_t, void *, void *, void *, int, int) __asm__("__atomic_compare_exchange");

void oa_wide_load(size_t size, void *object, void *result, OA_UNUSED int order)
{
    update(size, object, result, NULL, NULL);
}

void oa_wide_store(size_t size, void *object, void *value, OA_UNUSED int order)
{
    update(size, object, NULL, NULL, value);
}

void oa_wide_exchange(size_t size, void *object, void *value, void *result, OA_UNUSED int order)
{
    update(size, object, result, NULL, value);
}

bool oa_wide_swap(size_t size, void *object, void *expected, void *value, OA_UNUSED int order,
                  OA_UNUSED int failure_order)
{
    return update(size, object, expected, expected, value);
}
