/* The topology of this machine, loaded on first need and by one thread for all. */
#ifndef OA_MACHINE_DISCOVERY_H
#define OA_MACHINE_DISCOVERY_H

#include "base/lock.h"
#include "machine/topology.h"

/* NULL, after one message, if hwloc fails. It may enter the dynamic loader, so the caller holds no
 * lock. */
const struct oa_topology *oa_machine(void);

/* It has failed for good, and not for a cause that may pass. */
bool oa_machine_is_lost(void);

void oa_discovery_each_lock(oa_lock_action *action);

#endif
