/* What an x86-64 instruction does to the memory on which it has faulted. The fault gives only the
 * first byte, and calls an addition to memory a write. */
#ifndef OA_OFFLOAD_CHECK_INSTRUCTION_H
#define OA_OFFLOAD_CHECK_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

struct oa_instruction {
    uint16_t width; /* in bytes; zero if it may use only some of them, as a shuffle does */
    bool modifies;  /* if it writes, the new value depends on the old one */
};

/* False if the decoder's library is not installed. */
bool oa_instructions_start(void);

/* WRITES says which kind of access has faulted. It may be called in a signal handler. */
struct oa_instruction oa_instruction_at(const uint8_t *code, bool writes);

#endif
