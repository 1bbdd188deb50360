/* The memory limit that a batch system or a container sets, in version 1 or 2 of cgroups. */
#ifndef OA_MACHINE_CGROUP_H
#define OA_MACHINE_CGROUP_H

#include <stdbool.h>
#include <stddef.h>

/* False, after one message, if SIZE more resident bytes would bring on the OOM killer in this
 * process's cgroup or one above it. True if that cannot be told. */
bool oa_cgroup_has_room(size_t size);

/* The least room under any limit, or SIZE_MAX. MEMBERSHIP is the text of /proc/self/cgroup, and
 * MOUNT the folder in which hierarchies are mounted. */
size_t oa_cgroup_room(const char *membership, const char *mount);

#endif
