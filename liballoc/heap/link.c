#include "heap/link.h"

#include <time.h>

#include "base/message.h"

uintptr_t oa_link_secret;

/* The secret guards against chance, not against an attacker. */
void oa_links_init(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uintptr_t seed = (uintptr_t)&oa_link_secret + (uintptr_t)now.tv_nsec;
    oa_link_secret = seed * UINT64_C(0x9e3779b97f4a7c15) >> (64 - OA_SEAL_MARK_SHIFT) |
                     (uintptr_t)OA_SEAL_MARK << OA_SEAL_MARK_SHIFT;
}

void oa_link_tell_damage(const struct oa_link *link)
{
    oa_warn("the block at %p was written to after it was freed, or the one before it was overrun; "
            "it will not be used again",
            (const void *)link);
}
