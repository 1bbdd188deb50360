#include "base/clock.h"

#include "base/record.h"

/* A copy of the mailbox's, which all images share but which is on the far side of the bus. */
static oa_word known_origin;

/* Relaxed throughout: the origin guards nothing, and never changes once it is set. */
static uint64_t origin(void)
{
    uint64_t known = oa_load(&known_origin, OA_RELAXED, OA_DEVICE);
    if (known || !oa_mailbox())
        return known;
    uint64_t now = oa_clock();
    known = oa_compare_swap(&oa_mailbox()->clock_origin, 0, now, OA_RELAXED, OA_SYSTEM);
    known = known ? known : now;
    oa_store(&known_origin, known, OA_RELAXED, OA_DEVICE);
    return known;
}

/* Another multiprocessor's clock may have been a tick ahead when it set the origin. */
uint64_t oa_clock_elapsed(void)
{
    uint64_t start = origin(), now = oa_clock();
    return now > start ? now - start : 0;
}
