/* Memory for ompalloc's own records. It does not come from malloc, which the program may have
 * replaced or pointed at scarce memory, and records never share a cache line.
 *
 * A freed record stays mapped, so a look at a stale one, caused by a wild pointer from the program,
 * reads nonsense rather than faults. */
#ifndef OA_HEAP_METADATA_H
#define OA_HEAP_METADATA_H

#include <stddef.h>

#include "base/lock.h"

/* Threads are spread over shards, so that they seldom meet at a lock. */
enum { OA_SHARD_COUNT = 128, OA_METADATA_MAX = 96 * 1024 };

void oa_metadata_init(void);

/* SIZE zeroed bytes, at most OA_METADATA_MAX, or NULL. Any SHARD will do for rare records. */
void *oa_metadata_alloc(unsigned shard, size_t size);
void oa_metadata_free(void *record);

void oa_metadata_each_lock(oa_lock_action *action);

#endif
