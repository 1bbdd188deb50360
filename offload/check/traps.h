/* Seeing the accesses to chosen pages. They are protected; on a fault the access is judged, the
 * page is opened, and the processor's single step closes it again after that one instruction.
 *
 * That takes microseconds, so it is done only so many times. After that, each page shows its next
 * access and is then let go. A system call on a protected page would fail, so only pages that the
 * kernel never touches may be chosen, unless the process is a rehearsal. */
#ifndef OA_OFFLOAD_CHECK_TRAPS_H
#define OA_OFFLOAD_CHECK_TRAPS_H

#include "offload/base/range.h"

struct oa_access {
    struct oa_range bytes; /* within one page, which can be read meanwhile */
    bool reads, writes;
    uintptr_t code, stack;
};

/* Both are called in a signal handler, by one thread at a time. */
struct oa_judge {
    void (*access)(const struct oa_access *access);
    void (*let_go)(struct oa_range pages); /* further accesses to them go unseen */
};

/* NULL if traps work, and otherwise such words as "under a debugger". */
const char *oa_traps_obstacle(void);

/* Adds the pages that RANGE touches to those for the next arming, up to a limit. */
void oa_traps_add(struct oa_range range);

/* Installs the handlers now, in a process that will not be able to when it arms. */
void oa_traps_keep_signals(void);

/* STEPS are shared out among the runs of adjacent pages. */
void oa_traps_arm(const struct oa_judge *judge, size_t steps);

/* Returns the number of faults since the arming. Once it has, the judge is not called again. */
size_t oa_traps_disarm(void);

#endif
