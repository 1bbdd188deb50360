/* Which sites are live together, for a tuning run.
 *
 * The scratch arrays of one time step may take turns within a millisecond, so no chart over time
 * can tell. Instead, whenever the heap has grown and is about to shrink, the live bytes of the
 * sites are noted as a phase, unless a known phase has as much of each. Whatever fits in every
 * phase then fits throughout the run. Each site that has ever been large has a column in that
 * table.
 *
 * Both functions need the snapshot's lock. */
#ifndef OA_OBSERVE_PHASES_H
#define OA_OBSERVE_PHASES_H

#include "observe/snapshot.h"

void oa_phases_note_growth(struct oa_site *site);

/* A block is about to be freed, or the run ends. */
void oa_phases_note_crest(void);

#endif
