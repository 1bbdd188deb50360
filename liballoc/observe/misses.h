/* Counting the pages of a preference's blocks that went to default memory. No request was refused
 * for them, so they are found by looking. A block that missed counts as a refusal by a full space,
 * of the bytes that missed. */
#ifndef OA_OBSERVE_MISSES_H
#define OA_OBSERVE_MISSES_H

#include "observe/block_info.h"
#include "observe/snapshot.h"

/* For a block from SITE that is about to be freed. Takes the snapshot's lock. */
void oa_misses_count_freed(const struct oa_block *block, uint32_t site);

/* Brings the misses of an allocator's live blocks up to date. With FOR_GOOD they are about to be
 * freed. Needs the snapshot's lock. */
void oa_misses_count_live(struct oa_stats *stats, bool for_good);

#endif
