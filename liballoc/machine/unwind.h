/* The return addresses on the calling thread's stack.
 *
 * The compiler's unwinder takes microseconds, which is too long for every malloc. But where a
 * return address lies in the same word of the stack as once before, the next one lies as far above
 * it as it did then. So the distances are remembered, and a known path costs a few loads for each
 * frame. */
#ifndef OA_MACHINE_UNWIND_H
#define OA_MACHINE_UNWIND_H

#include <stddef.h>
#include <stdint.h>

enum { OA_MOST_FRAMES = 16 };

/* Loads the unwinder, which is unsafe from inside malloc. Until then oa_unwind finds nothing. */
void oa_unwind_prepare(void);

/* Stores up to MOST addresses, from CALLER outwards, and returns how many. CALLER is the return
 * address of the function by which the program has entered ompalloc. */
size_t oa_unwind(uintptr_t *addresses, size_t most, const void *caller);

/* The high bits are the good ones. */
static inline uint64_t oa_hash_addresses(const uintptr_t *addresses, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count && addresses[i] != 0; i++)
        hash = (hash + addresses[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

#endif
