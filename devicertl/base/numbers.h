#ifndef OA_DEVICERTL_BASE_NUMBERS_H
#define OA_DEVICERTL_BASE_NUMBERS_H

#include <stdint.h>

static inline uint64_t oa_lesser(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static inline uint64_t oa_greater(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

/* STEP is a power of two. */
static inline uint64_t oa_align_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) & -step;
}

static inline uint32_t oa_count_bits(uint64_t bits)
{
    return __builtin_popcountll(bits);
}

/* BITS is not zero. */
static inline uint32_t oa_first_bit(uint64_t bits)
{
    return __builtin_ctzll(bits);
}

static inline uint64_t oa_bit(uint32_t index)
{
    return UINT64_C(1) << index;
}

static inline uint64_t oa_low_bits(uint32_t count)
{
    return count < 64 ? oa_bit(count) - 1 : UINT64_MAX;
}

/* The index of the set bit that has RANK set bits below it. */
static inline uint32_t oa_ranked_bit(uint64_t bits, uint32_t rank)
{
    uint32_t index = 0;
    for (uint32_t step = 32; step > 0; step /= 2)
        if (oa_count_bits(bits & oa_low_bits(index + step)) <= rank)
            index += step;
    return index;
}

/* Spreads neighbouring numbers over 16 bits, by the golden ratio. */
static inline uint32_t oa_scatter(uint32_t number)
{
    return number * UINT32_C(0x9e3779b9) >> 16;
}

#endif
