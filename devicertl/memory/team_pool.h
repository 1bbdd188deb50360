/* A team's pool in shared memory. Its blocks end with the team. Only oa_team_pool_allocate refers
 * to that memory, so a kernel that cannot reach that call has none. */
#ifndef OA_DEVICERTL_MEMORY_TEAM_POOL_H
#define OA_DEVICERTL_MEMORY_TEAM_POOL_H

#include "arch/arch.h"

enum { OA_TEAM_POOL_SIZE = 8192, OA_TEAM_POOL_ALIGNMENT = 32 };

/* One thread calls it, before a barrier. */
void oa_team_pool_start(void);

/* These are as those of the global pool. */
void *oa_team_pool_allocate(size_t size);
bool oa_team_pool_covers(const void *address);
size_t oa_team_pool_size_of(const void *address);
bool oa_team_pool_free(void *address);

#endif
