/* Memory space handles: the predefined ones, and those made of given nodes. */
#ifndef OA_ALLOCATOR_SPACES_H
#define OA_ALLOCATOR_SPACES_H

#include "base/lock.h"
#include "gpu/gpu.h"
#include "machine/topology.h"

enum { OA_MAX_NODE_SPACES = 4096 };

/* Maps other names of the default space to OA_SPACE_DEFAULT. False if *SPACE is no space. */
bool oa_space_check(oa_space *space);

/* Such as "high_bw". */
const char *oa_space_name(oa_space space);

/* Memory that only a GPU's driver can give. */
bool oa_space_needs_device(oa_space space);

/* True for a space that stands for some MEMORY of the default device: see devices.h. */
bool oa_space_follows_device(oa_space space, enum oa_gpu_memory *memory);

/* The space that supplies this one where no GPU does. LLVM's three are then default memory. */
oa_space oa_space_behind(oa_space space);

/* The nodes of a checked space that was made of nodes, or NULL. */
const struct oa_nodes *oa_space_given_nodes(oa_space space);

/* Prints why, if it fails. */
oa_status oa_space_for_nodes(const struct oa_nodes *nodes, oa_space *space);

void oa_spaces_each_lock(oa_lock_action *action);

#endif
