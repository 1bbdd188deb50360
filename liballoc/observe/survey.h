/* Looking at an allocator's live blocks, and at the nodes that they lie on.
 *
 * Default memory is placed when it is first touched, which is after it was allocated. So the nodes
 * at the peak are read as the peak ends: just before the first free after it, or at exit. All but
 * one of these need the snapshot's lock. */
#ifndef OA_OBSERVE_SURVEY_H
#define OA_OBSERVE_SURVEY_H

#include "observe/block_info.h"
#include "observe/snapshot.h"

/* Calls VISIT, under a page heap's lock, for each block that has a site. */
typedef void oa_block_visitor(const struct oa_block *block, void *context);
void oa_visit_blocks(oa_pool_list *pools, oa_block_visitor *visit, void *context);

/* With more live bytes than this, the next free needs a survey first. */
int64_t oa_survey_threshold(const struct oa_stats *stats);

/* LEAVING bytes of LIVE are about to be freed. Surveys if that ends a peak. */
void oa_survey_if_due(struct oa_stats *stats, int64_t live, int64_t leaving);

/* A large block is about to be freed, and is out of the counts. If no survey has found as much of
 * its site, this block stands for the site. Takes the snapshot's lock. */
void oa_survey_block_if_due(const struct oa_block *block);

/* Surveys if LIVE is as much as there ever was. */
void oa_survey_if_at_peak(struct oa_stats *stats, int64_t live);

#endif
