/* Bytes that show a piece that is lost, repeated or misplaced. */
#ifndef TESTS_OFFLOAD_GPU_PATTERN_H
#define TESTS_OFFLOAD_GPU_PATTERN_H

#include "offload/device.h"

/* The period is a prime, and so divides no piece's size. */
enum { PERIOD = 251 };

static inline void *write_pattern(void *block, size_t size, size_t seed)
{
    unsigned char *bytes = block;
    CHECK(block);
    for (size_t i = 0; i < size && i < PERIOD; i++)
        bytes[i] = (unsigned char)(1 + (i + seed) % PERIOD);
    for (size_t done = PERIOD; done < size; done *= 2)
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
    return block;
}

static inline bool has_pattern(const void *block, size_t size, size_t seed)
{
    unsigned char start[PERIOD];
    if (size <= PERIOD)
        return memcmp(block, write_pattern(start, size, seed), size) == 0;
    return memcmp(block, write_pattern(start, PERIOD, seed), PERIOD) == 0 &&
           memcmp(block, (const char *)block + PERIOD, size - PERIOD) == 0;
}

#endif
