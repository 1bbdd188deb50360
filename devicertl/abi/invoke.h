/* Calls of a region's function with its exact number of arguments, as a GPU needs. */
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

#define OA_LIST(each, many, some, few)                                                             \
    OA_SOME_##many(each, 0) OA_SOME_##some(each, many) OA_SOME_##few(each, (many) + (some))
#define OA_TYPE(index) void *
#define OA_VALUE(index) arguments[index]

#define OA_CASE(many, some, few)                                                                   \
    case (many) + (some) + (few):                                                                  \
        ((void (*)(int32_t *, int32_t *OA_LIST(OA_TYPE, many, some, few)))function)(               \
            &thread, &bound_thread OA_LIST(OA_VALUE, many, some, few));                            \
        return;
#define OA_4_CASES(many, some)                                                                     \
    OA_CASE(many, some, 0) OA_CASE(many, some, 1) OA_CASE(many, some, 2) OA_CASE(many, some, 3)
#define OA_16_CASES(many)                                                                          \
    OA_4_CASES(many, 0) OA_4_CASES(many, 4) OA_4_CASES(many, 8) OA_4_CASES(many, 12)

/* COUNT is at most OA_MOST_ARGUMENTS. It is a constant in each kernel, so one call remains. */
static inline OA_INLINE void oa_invoke(void *function, void **arguments, uint64_t count)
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

#endif
