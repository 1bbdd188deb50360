/* Loops that are handed out piece by piece. No thread waits for another to enter or leave one. */
#ifndef OA_DEVICERTL_WORK_DISPATCH_H
#define OA_DEVICERTL_WORK_DISPATCH_H

#include "work/loops.h"

/* One thread calls it before each outermost region, and a barrier follows. */
void oa_dispatch_reset(void);

/* All threads of the innermost region start a loop, and ask for pieces until they get false. */
void oa_dispatch_start(enum oa_schedule schedule, bool is_ordered, uint64_t first, uint64_t count,
                       uint64_t chunk);

/* Here a start counts from zero. A piece may be empty. */
bool oa_dispatch_next(struct oa_share *piece);

/* False if the caller's region has several threads, and hands out no loop in this way. */
bool oa_dispatch_can_order(void);

#endif
