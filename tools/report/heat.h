/* From a snapshot's samples to the use of each site and static array: how much, from how far, and
 * how the threads share it. */
#ifndef OA_TOOLS_REPORT_HEAT_H
#define OA_TOOLS_REPORT_HEAT_H

#include <jansson.h>

#include "machine/topology.h"
#include "observe/snapshot.h"

struct heat;

/* The caller frees it. */
struct heat *heat_open(const struct oa_snapshot *snapshot, const struct oa_topology *topology);

/* Both add the fields to a row. */
void add_heat_of_site(json_t *row, const struct heat *heat, uint32_t site);
void add_heat_of_range(json_t *row, const struct heat *heat, uintptr_t start, size_t size);

#endif
