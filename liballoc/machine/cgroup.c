#include "machine/cgroup.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "base/text.h"
#include "machine/system.h"

enum { LONGEST_PATH = 1024 };

/* The reclaimable fields are in memory.stat, and count the groups below too. */
static const struct hierarchy {
    const char *folder, *limit, *usage, *reclaimable[3];
} version_1 = {"/memory",
               "memory.limit_in_bytes",
               "memory.usage_in_bytes",
               {"\ntotal_active_file ", "\ntotal_inactive_file "}},
  version_2 = {"",
               "memory.max",
               "memory.current",
               {"\nactive_file ", "\ninactive_file ", "\nslab_reclaimable "}};

static bool read_in(const char *folder, const char *name, char *text, size_t size)
{
    char path[LONGEST_PATH + 32];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return oa_read_file(path, text, size);
}

/* False for "max" too. */
static bool read_number(const char *folder, const char *name, size_t *number)
{
    char text[32];
    struct oa_complaint unused;
    return read_in(folder, name, text, sizeof text) &&
           oa_text_to_size(oa_text_from(text), number, &unused) == OA_OK;
}

static size_t room_in(const struct hierarchy *hierarchy, const char *folder)
{
    /* Version 1 writes the absence of a limit as nearly 2^63. */
    const size_t no_limit = (size_t)1 << 62;
    char statistics[4096];
    size_t limit, used;
    if (!read_number(folder, hierarchy->limit, &limit) || limit >= no_limit ||
        !read_number(folder, hierarchy->usage, &used) ||
        !read_in(folder, "memory.stat", statistics, sizeof statistics))
        return SIZE_MAX;
    for (size_t i = 0; i < OA_COUNT(hierarchy->reclaimable) && hierarchy->reclaimable[i]; i++)
        used -= oa_min(used, oa_number_after(statistics, hierarchy->reclaimable[i]));
    return limit - oa_min(limit, used + oa_memory_reserve(limit));
}

/* Each line is ID:CONTROLLERS:PATH. Version 2's names no controller, and has the memory controller
 * unless another line does. */
static const struct hierarchy *find_group(const char *membership, struct oa_text *path)
{
    const struct hierarchy *found = NULL;
    for (struct oa_text rest = oa_text_from(membership); rest.length > 0;) {
        struct oa_text line, controllers;
        oa_text_split(&rest, '\n', &line);
        oa_text_split(&line, ':', &controllers);
        oa_text_split(&line, ':', &controllers);
        if (oa_text_is(controllers, "memory") || (controllers.length == 0 && !found)) {
            found = controllers.length > 0 ? &version_1 : &version_2;
            *path = line;
        }
    }
    return found;
}

/* In a container, the mount may show only the end of the path. Its own limit is then the last one
 * on the way up. */
size_t oa_cgroup_room(const char *membership, const char *mount)
{
    struct oa_text path;
    const struct hierarchy *hierarchy = find_group(membership, &path);
    if (!hierarchy)
        return SIZE_MAX;
    char folder[LONGEST_PATH];
    (void)snprintf(folder, sizeof folder, "%s%s%.*s", mount, hierarchy->folder, (int)path.length,
                   path.start);
    size_t room = room_in(hierarchy, folder);
    for (char *slash; (slash = strrchr(folder + strlen(mount) + strlen(hierarchy->folder), '/'));) {
        *slash = '\0';
        room = oa_min(room, room_in(hierarchy, folder));
    }
    return room;
}

size_t oa_own_cgroup_room(void)
{
    char membership[4096];
    return oa_read_file("/proc/self/cgroup", membership, sizeof membership)
               ? oa_cgroup_room(membership, "/sys/fs/cgroup")
               : SIZE_MAX;
}
