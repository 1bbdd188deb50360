#include "offload/observe/digest.h"

#include <string.h>

#include "offload/base/records.h"

/* A GPU's memory is read in pieces of this size. */
#define PIECE OA_MIB

enum { LANES = 8, BLOCK = LANES * sizeof(uint64_t) };

/* For a given word it permutes the states, and the reverse, so one changed word always shows. */
static inline uint64_t mix(uint64_t state, uint64_t word)
{
    state ^= word;
    return (state << 29 | state >> 35) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

static inline void mix_block(uint64_t lanes[static LANES], const char *block)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++) {
        uint64_t word;
        memcpy(&word, block + i * sizeof word, sizeof word);
        lanes[i] = mix(lanes[i], word);
    }
}

/* The lanes are independent, so that the multiplications overlap and memory sets the pace. */
static uint64_t add_piece(uint64_t state, const char *bytes, size_t size)
{
    uint64_t lanes[LANES] = {0};
    char tail[BLOCK] = {0};
    size_t whole = size - size % BLOCK;
    for (size_t done = 0; done < whole; done += BLOCK)
        mix_block(lanes, bytes + done);
    mix_block(lanes, memcpy(tail, bytes + whole, size - whole));
    for (size_t i = 0; i < LANES; i++)
        state = mix(mix(state, lanes[i]), 0);
    return state | 1;
}

uint64_t oa_digest(const void *bytes, size_t size)
{
    uint64_t state = 1;
    for (size_t done = 0; done < size; done += PIECE)
        state = add_piece(state, (const char *)bytes + done, oa_min(PIECE, size - done));
    return state;
}

uint64_t oa_digest_of_samples(const void *bytes, size_t size)
{
    enum { SAMPLES = 16 };
    char samples[SAMPLES][BLOCK];
    for (size_t i = 0; i < SAMPLES; i++)
        memcpy(samples[i], (const char *)bytes + (size - BLOCK) / (SAMPLES - 1) * i, BLOCK);
    return oa_digest(samples, sizeof samples);
}

uint64_t oa_digest_on_device(const struct oa_device *device, uintptr_t address, size_t size)
{
    if (!device->gpu)
        return oa_digest((const void *)address, size);
    char *piece = oa_records_require(NULL, oa_min(PIECE, size));
    uint64_t state = 1;
    struct oa_queue queue;
    oa_queue_start(&queue, device);
    for (size_t done = 0; done < size && state != 0; done += PIECE) {
        size_t part = oa_min(PIECE, size - done);
        oa_queue_copy(&queue, (uintptr_t)piece, address + done, part, OA_FROM_DEVICE);
        state = oa_queue_finish(&queue) == OA_OK ? add_piece(state, piece, part) : 0;
    }
    oa_free(piece);
    return state;
}
