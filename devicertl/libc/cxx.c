/* What C++ code calls without asking. A kernel has no exceptions, so whatever would throw stops it.
 */
#include "base/message.h"
#include "base/warp.h"
#include "libc/libc.h"

/* ---- Local statics ---- */

/* Generated code reads only a guard's first byte, and takes anything but zero for done. */
enum { DONE = 1, CLAIMED = 1 << 8 };

static bool claim(oa_word *guard)
{
    /* Acquire, with the release below: whoever sees it done sees the variable. */
    for (;; oa_sleep()) {
        if (oa_load(guard, OA_ACQUIRE, OA_DEVICE) & DONE)
            return false;
        if (oa_compare_swap(guard, 0, CLAIMED, OA_ACQUIRE, OA_DEVICE) == 0)
            return true;
    }
}

/* In lockstep one lane acts for those that are with it. The others skip the initialiser, and wait
 * for that lane where the two ways meet again. */
OA_WEAK OA_OUTLINE int __cxa_guard_acquire(oa_word *guard)
{
    oa_lanes lanes = oa_active_lanes();
    if (!oa_lanes_move_in_lockstep())
        return claim(guard);
    bool has_claimed = oa_leads(lanes) && claim(guard);
    oa_sync_lanes(lanes);
    return has_claimed;
}

OA_WEAK OA_OUTLINE void __cxa_guard_release(oa_word *guard)
{
    OA_KEEP_THE_CALL();
    oa_store(guard, DONE, OA_RELEASE, OA_DEVICE);
}

OA_WEAK void __cxa_guard_abort(oa_word *guard)
{
    OA_KEEP_THE_CALL();
    oa_store(guard, 0, OA_RELEASE, OA_DEVICE);
}

/* A local static lasts as long as its image, whose end runs no kernel for it. */
OA_WEAK void *__dso_handle;

OA_WEAK int __cxa_atexit(OA_UNUSED void (*destroy)(void *), OA_UNUSED void *object,
                         OA_UNUSED void *library)
{
    return 0;
}

OA_WEAK int atexit(OA_UNUSED void (*function)(void))
{
    return 0;
}

/* ---- new and delete, by their mangled names ---- */

static void *try_new(size_t size, size_t alignment)
{
    return aligned_alloc(alignment, size > 0 ? size : 1);
}

static void *require_new(size_t size, size_t alignment)
{
    void *block = try_new(size, alignment);
    if (!block)
        oa_stop_for_memory(size);
    return block;
}

#define DEFINE_NEW(name)                                                                           \
    OA_WEAK void *name##m(size_t size)                                                             \
    {                                                                                              \
        return require_new(size, 1);                                                               \
    }                                                                                              \
    OA_WEAK void *name##mSt11align_val_t(size_t size, size_t alignment)                            \
    {                                                                                              \
        return require_new(size, alignment);                                                       \
    }                                                                                              \
    OA_WEAK void *name##mRKSt9nothrow_t(size_t size, OA_UNUSED const void *nothrow)                \
    {                                                                                              \
        return try_new(size, 1);                                                                   \
    }

#define DEFINE_DELETE(name, ...)                                                                   \
    OA_WEAK void name(void *block, ##__VA_ARGS__)                                                  \
    {                                                                                              \
        free(block);                                                                               \
    }

#define DEFINE_DELETES(name)                                                                       \
    DEFINE_DELETE(name##Pv)                                                                        \
    DEFINE_DELETE(name##Pvm, OA_UNUSED size_t size)                                                \
    DEFINE_DELETE(name##PvSt11align_val_t, OA_UNUSED size_t alignment)                             \
    DEFINE_DELETE(name##PvmSt11align_val_t, OA_UNUSED size_t size, OA_UNUSED size_t alignment)     \
    DEFINE_DELETE(name##PvRKSt9nothrow_t, OA_UNUSED const void *nothrow)

DEFINE_NEW(_Znw)
DEFINE_NEW(_Zna)
DEFINE_DELETES(_Zdl)
DEFINE_DELETES(_Zda)

OA_WEAK const char _ZSt7nothrow = 0;

/* ---- The ways in which libstdc++ fails ---- */

#define DEFINE_STOP(name, text)                                                                    \
    OA_WEAK _Noreturn void name(void)                                                              \
    {                                                                                              \
        oa_stop(text, 0, 0);                                                                       \
    }

#define DEFINE_THROW(name, exception, ...)                                                         \
    OA_WEAK _Noreturn void name(const char *what, ##__VA_ARGS__)                                   \
    {                                                                                              \
        oa_stop_quoting("a kernel cannot throw std::" exception ": %s", what, NULL, 0);            \
    }

DEFINE_STOP(__cxa_pure_virtual, "a pure virtual function was called")
DEFINE_STOP(__cxa_deleted_virtual, "a deleted virtual function was called")
DEFINE_STOP(_ZSt9terminatev, "std::terminate was called")
DEFINE_STOP(_ZSt17__throw_bad_allocv, "a kernel cannot throw std::bad_alloc")
DEFINE_STOP(_ZSt28__throw_bad_array_new_lengthv, "a kernel cannot throw std::bad_array_new_length")
DEFINE_STOP(_ZSt25__throw_bad_function_callv, "a kernel cannot throw std::bad_function_call")
DEFINE_THROW(_ZSt19__throw_logic_errorPKc, "logic_error")
DEFINE_THROW(_ZSt20__throw_length_errorPKc, "length_error")
DEFINE_THROW(_ZSt20__throw_out_of_rangePKc, "out_of_range")
DEFINE_THROW(_ZSt24__throw_out_of_range_fmtPKcz, "out_of_range", ...)
DEFINE_THROW(_ZSt24__throw_invalid_argumentPKc, "invalid_argument")

OA_WEAK _Noreturn void _ZSt21__glibcxx_assert_failPKciS0_S0_(const char *file, int line,
                                                             OA_UNUSED const char *function,
                                                             const char *condition)
{
    oa_stop_quoting("the assertion `%s' failed in %s, line %lu", condition, file, line);
}
