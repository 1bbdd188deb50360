/* Calls of a region's function with its exact number of arguments, as a GPU needs. Above the usual
 * number, a few sizes of call serve all: both vendors' conventions let a callee ignore the last
 * arguments, and the optimiser drops them once it knows the callee. */
#ifndef OA_DEVICERTL_ABI_INVOKE_H
#define OA_DEVICERTL_ABI_INVOKE_H

#include "abi/compiler.h"

/* OA_SOME_N(EACH, I) is a list of N items, EACH(I) and those that follow, with a comma before each.
 */
#define OA_SOME_0(each, first)
#define OA_SOME_1(each, first) , each(first)
#define OA_SOME_2(each, first) OA_SOME_1(each, first) OA_SOME_1(each, (first) + 1)
#define OA_SOME_3(each, first) OA_SOME_2(each, first) OA_SOME_1(each, (first) + 2)
#define OA_SOME_4(each, first) OA_SOME_2(each, first) OA_SOME_2(each, (first) + 2)
#define OA_SOME_8(each, first) OA_SOME_4(each, first) OA_SOME_4(each, (first) + 4)
#define OA_SOME_12(each, first) OA_SOME_8(each, first) OA_SOME_4(each, (first) + 8)
#define OA_SOME_16(each, first) OA_SOME_8(each, first) OA_SOME_8(each, (first) + 8)
#define OA_SOME_32(each, first) OA_SOME_16(each, first) OA_SOME_16(each, (first) + 16)
#define OA_SOME_48(each, first) OA_SOME_32(each, first) OA_SOME_16(each, (first) + 32)
#define OA_SOME_64(each, first) OA_SOME_32(each, first) OA_SOME_32(each, (first) + 32)
#define OA_SOME_128(each, first) OA_SOME_64(each, first) OA_SOME_64(each, (first) + 64)
#define OA_SOME_256(each, first) OA_SOME_128(each, first) OA_SOME_128(each, (first) + 128)
#define OA_SOME_512(each, first) OA_SOME_256(each, first) OA_SOME_256(each, (first) + 256)
#define OA_SOME_1024(each, first) OA_SOME_512(each, first) OA_SOME_512(each, (first) + 512)

#define OA_LIST(each, many, some, few)                                                             \
    OA_SOME_##many(each, 0) OA_SOME_##some(each, many) OA_SOME_##few(each, (many) + (some))
#define OA_TYPE(index) void *
#define OA_VALUE(index) arguments[index]
#define OA_PADDED(index) arguments[(index) < count ? (index) : 0]

#define OA_CASE(many, some, few)                                                                   \
    case (many) + (some) + (few):                                                                  \
        ((void (*)(int32_t *, int32_t *OA_LIST(OA_TYPE, many, some, few)))function)(               \
            &thread, &bound_thread OA_LIST(OA_VALUE, many, some, few));                            \
        return;
#define OA_4_CASES(many, some)                                                                     \
    OA_CASE(many, some, 0) OA_CASE(many, some, 1) OA_CASE(many, some, 2) OA_CASE(many, some, 3)
#define OA_16_CASES(many)                                                                          \
    OA_4_CASES(many, 0) OA_4_CASES(many, 4) OA_4_CASES(many, 8) OA_4_CASES(many, 12)

#define OA_PADDED_CALL(most)                                                                       \
    if (count <= (most)) {                                                                         \
        ((void (*)(int32_t *, int32_t *OA_SOME_##most(OA_TYPE, 0)))function)(                      \
            &thread, &bound_thread OA_SOME_##most(OA_PADDED, 0));                                  \
        return;                                                                                    \
    }

/* COUNT is at most OA_USUAL_ARGUMENTS. Where it is a constant, one call remains. */
static inline OA_INLINE void oa_invoke_usual(void *function, void **arguments, uint64_t count)
{
    int32_t thread = oa_thread_index(), bound_thread = 0;
    switch (count) {
        OA_16_CASES(0)
        OA_16_CASES(16)
        OA_16_CASES(32)
        OA_16_CASES(48)
        OA_CASE(64, 0, 0)
    default:
        return;
    }
}

/* The same for any more, up to OA_MOST_ARGUMENTS. */
static inline OA_INLINE void oa_invoke_many(void *function, void **arguments, uint64_t count)
{
    int32_t thread = oa_thread_index(), bound_thread = 0;
    OA_PADDED_CALL(128)
    OA_PADDED_CALL(256)
    OA_PADDED_CALL(1024)
}

/* Either of those, apart from its caller. */
void oa_invoke_apart(void *function, void **arguments, uint64_t count);

/* True where fortran/marker.c is linked. */
bool __ompalloc_device_is_for_flang(void);

/* COUNT is not a constant in a link that inlines nothing: at -O0, and for flang's kernels on
 * NVIDIA. Those must not get the stack and registers of the widest call. The runtime's own build
 * leaves __builtin_constant_p for the program's link to decide. */
static inline OA_INLINE void oa_invoke(void *function, void **arguments, uint64_t count)
{
    if (__builtin_constant_p(count) && count > OA_USUAL_ARGUMENTS)
        oa_invoke_many(function, arguments, count);
    else if (__builtin_constant_p(count))
        oa_invoke_usual(function, arguments, count);
    else if (count == 0)
        oa_invoke_usual(function, arguments, 0);
    else if (count == 1)
        oa_invoke_usual(function, arguments, 1);
    else
        oa_invoke_apart(function, arguments, count);
}

#endif
