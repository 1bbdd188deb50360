/* In place of traps and rehearsals, where the build has no Zydis, which is so on all but x86-64. */
#include <stdlib.h>

#include "offload/check/rehearsal.h"
#include "offload/check/traps.h"

const char *oa_traps_obstacle(void)
{
    return "without an x86-64 processor and a build with Zydis";
}

void oa_traps_add(struct oa_range range)
{
    (void)range;
}

void oa_traps_arm(const struct oa_judge *judge, size_t steps)
{
    (void)judge, (void)steps;
}

size_t oa_traps_disarm(void)
{
    return 0;
}

struct oa_rehearsal *oa_rehearse(int64_t limit, void (*on_output)(struct oa_range bytes))
{
    (void)limit, (void)on_output;
    return NULL;
}

bool oa_is_rehearsal(void)
{
    return false;
}

void oa_rehearsal_end(void)
{
    abort();
}
