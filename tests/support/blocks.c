#include "blocks.h"

#include <string.h>

#include "case.h"

/* A prime, so that data shifted by any power of two is noticed. */
enum { PERIOD = 251 };

static unsigned char pattern[2 * PERIOD];

__attribute__((constructor)) static void make_pattern(void)
{
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (unsigned char)(i % PERIOD + 1);
}

static size_t piece(size_t left)
{
    return left < PERIOD ? left : PERIOD;
}

size_t opaque_size(size_t size)
{
    return size;
}

void *opaque_pointer(const void *pointer)
{
    return (void *)pointer;
}

void *fill(void *block, size_t size, size_t seed)
{
    if (!block)
        FAIL("a request for %zu bytes gave NULL", size);
    for (size_t at = 0; at < size; at += PERIOD)
        memcpy((char *)block + at, pattern + seed % PERIOD, piece(size - at));
    return block;
}

void *touch(void *block, size_t size)
{
    char *bytes = block;
    if (!block)
        FAIL("a request for %zu bytes gave NULL", size);
    for (size_t at = 0; at < size; at += 4 * KIB)
        bytes[at] = 1;
    bytes[size - 1] = 1;
    return block;
}

bool is_intact(const void *block, size_t size, size_t seed)
{
    for (size_t at = 0; block && at < size; at += PERIOD)
        if (memcmp((const char *)block + at, pattern + seed % PERIOD, piece(size - at)) != 0)
            return false;
    return block != NULL;
}

bool is_zeroed(const void *block, size_t size)
{
    const char *bytes = block;
    return bytes && bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool is_aligned(const void *block, size_t alignment)
{
    return block && (uintptr_t)block % alignment == 0;
}

size_t random_below(uint64_t *state, size_t limit)
{
    /* Knuth's MMIX generator, whose low bits are poor. */
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 24) % limit;
}
