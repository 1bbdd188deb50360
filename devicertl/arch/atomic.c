/* An ordered operation is a relaxed one between fences. LLVM 22's NVIDIA back end drops the order
 * of a read-modify-write without a word, so the orders of C will not do. */
#include "arch/arch.h"

#define RELAXED(operation, scope, ...)                                                             \
    ((scope) == OA_TEAM     ? operation(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP)      \
     : (scope) == OA_DEVICE ? operation(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)      \
                            : operation(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM))

OA_INLINE uint64_t oa_load(oa_word *word, enum oa_order order, enum oa_fence_scope scope)
{
    uint64_t value = RELAXED(__scoped_atomic_load_n, scope, word);
    oa_fence(order & OA_ACQUIRE, scope);
    return value;
}

OA_INLINE void oa_store(oa_word *word, uint64_t value, enum oa_order order,
                        enum oa_fence_scope scope)
{
    oa_fence(order & OA_RELEASE, scope);
    RELAXED(__scoped_atomic_store_n, scope, word, value);
}

#define DEFINE_UPDATE(name, operation)                                                             \
    OA_INLINE uint64_t name(oa_word *word, uint64_t value, enum oa_order order,                    \
                            enum oa_fence_scope scope)                                             \
    {                                                                                              \
        oa_fence(order & OA_RELEASE, scope);                                                       \
        uint64_t old = RELAXED(operation, scope, word, value);                                     \
        oa_fence(order & OA_ACQUIRE, scope);                                                       \
        return old;                                                                                \
    }

DEFINE_UPDATE(oa_add, __scoped_atomic_fetch_add)
DEFINE_UPDATE(oa_or, __scoped_atomic_fetch_or)
DEFINE_UPDATE(oa_and, __scoped_atomic_fetch_and)

OA_INLINE uint64_t oa_compare_swap(oa_word *word, uint64_t expected, uint64_t value,
                                   enum oa_order order, enum oa_fence_scope scope)
{
    oa_fence(order & OA_RELEASE, scope);
    if (RELAXED(__scoped_atomic_compare_exchange_n, scope, word, &expected, value, false,
                __ATOMIC_RELAXED))
        oa_fence(order & OA_ACQUIRE, scope);
    return expected;
}
