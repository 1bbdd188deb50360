/* Arithmetic on sizes and addresses, and hints for the compiler. */
#ifndef OA_BASE_BITS_H
#define OA_BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OA_KIB ((size_t)1 << 10)
#define OA_MIB ((size_t)1 << 20)
#define OA_GIB ((size_t)1 << 30)
#define OA_CACHE_LINE 64

#define OA_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define OA_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define OA_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define OA_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define OA_INLINE static inline __attribute__((always_inline))

/* For reports: where the program called. In a function that is always inlined, this is the return
 * address of the entry point that it becomes part of. */
#define OA_CALLER __builtin_return_address(0)

/* Declaring a variable hidden lets code reach it directly rather than through the GOT. */
#define OA_HIDDEN __attribute__((visibility("hidden")))

/* A variable that the fast paths read, which libompalloc-malloc.so has a copy of too. */
#define OA_EXPORTED __attribute__((visibility("default")))

/* Initial-exec needs no call to find the variable. glibc keeps 512 bytes of such storage for
 * libraries opened with dlopen, all of them together, so ompalloc uses only a few words. */
#define OA_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

static inline bool oa_is_power_of_two(size_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

/* UNIT is a power of two. */
static inline size_t oa_round_up(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

/* The bytes from ADDRESS to the next multiple of ALIGNMENT, a power of two. */
static inline size_t oa_gap_to_alignment(const void *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

/* The largest power of two that divides VALUE. */
static inline size_t oa_lowest_bit(size_t value)
{
    return value & -value;
}

/* Rounded down. VALUE is not zero. */
static inline unsigned oa_log2(size_t value)
{
    return 63U - (unsigned)__builtin_clzl(value);
}

static inline size_t oa_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t oa_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

#endif
