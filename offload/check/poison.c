#include "offload/check/poison.h"

#include <string.h>

static const uint32_t poison = 0x7ffa5a5a;

static inline bool is_poison(uintptr_t address)
{
    return memcmp((const void *)address, &poison, sizeof poison) == 0;
}

bool oa_is_all_poison(struct oa_range range)
{
    for (uintptr_t at = range.begin & -sizeof poison; at < range.end; at += sizeof poison)
        if (!is_poison(at))
            return false;
    return true;
}

bool oa_has_poison(struct oa_range range)
{
    for (uintptr_t at = range.begin & -sizeof poison; at < range.end; at += sizeof poison)
        if (is_poison(at))
            return true;
    return false;
}

void oa_poison(struct oa_range range)
{
    const uint32_t block[] = {poison, poison, poison, poison, poison, poison, poison, poison};
    for (uintptr_t at = range.begin; at < range.end;) {
        if (at % sizeof block == 0 && range.end - at >= sizeof block) {
            memcpy((void *)at, block, sizeof block);
            at += sizeof block;
        } else {
            *(char *)at = ((const char *)block)[at % sizeof block];
            at++;
        }
    }
}
