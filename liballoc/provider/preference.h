/* Blocks that prefer some nodes, and stay as lazy as malloc's. The kernel places each page when it
 * is first touched, and puts what does not fit in default memory without a word. So a miss is found
 * by looking: when a block is freed, at exit, and when a new block meets a full tier. */
#ifndef OA_PROVIDER_PREFERENCE_H
#define OA_PROVIDER_PREFERENCE_H

#include "provider/page_policy.h"

/* Sets the rules for a block's pages, and faults none in. The exception is a block whose parts
 * would take too many mappings, which is made resident if it fits. */
oa_status oa_preference_place(const struct oa_page_policy *policy, const struct oa_range *range);

/* False until a block has been placed so. */
bool oa_preferences_are_used(void);

/* True if the nodes are too full to leave freed memory on them beside SIZE new bytes. */
bool oa_preference_is_tight(const struct oa_page_policy *policy, size_t size);

/* The resident bytes of a block that have missed. For a large block it is an estimate. */
size_t oa_preference_missed(const struct oa_page_policy *policy, const void *base, size_t size);

/* Takes a quick look at a block, and tells the user once if it has missed. Unless INSISTS, most
 * blocks of little size pass unseen while the nodes have room. False after a miss. */
bool oa_preference_was_met(const struct oa_page_policy *policy, const void *base, size_t size,
                           bool insists);

#endif
