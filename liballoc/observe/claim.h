/* A process's hold on the file for its report.
 *
 * As a process begins to allocate, it writes a claim into the file: a report that says that it is
 * unfinished. That finds a path that cannot be written before the hours of the run, not after. The
 * claim keeps off the later processes of the same run. A lock keeps off all others while the
 * process lives, such as the ranks of a launcher that ompalloc does not know. */
#ifndef OA_OBSERVE_CLAIM_H
#define OA_OBSERVE_CLAIM_H

#include "observe/snapshot.h"

/* Claims the snapshot's path. Gives zero or an error number: EBUSY if another process has the file,
 * and EEXIST if it is no report. */
int oa_claim_take(const struct oa_snapshot *snapshot);

/* Whether an open file holds the claim of the snapshot's process and nothing else, or a report that
 * the process has given while it ran. */
bool oa_claim_is_in(int file, const struct oa_snapshot *snapshot);

/* The report is written. */
void oa_claim_release(void);

/* A child has no part in its parent's lock. */
void oa_claim_after_fork(void);

#endif
