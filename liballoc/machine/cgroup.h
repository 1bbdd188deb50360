/* The memory limit that a batch system or a container sets, in version 1 or 2 of cgroups. */
#ifndef OA_MACHINE_CGROUP_H
#define OA_MACHINE_CGROUP_H

#include <stddef.h>

/* The resident bytes that can be added without bringing on the OOM killer, in this process's cgroup
 * or one above it. SIZE_MAX if there is no limit, or that cannot be told. */
size_t oa_own_cgroup_room(void);

/* The same for any process. MEMBERSHIP is the text of /proc/self/cgroup, and MOUNT the folder in
 * which hierarchies are mounted. */
size_t oa_cgroup_room(const char *membership, const char *mount);

#endif
