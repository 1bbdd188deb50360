/* OpenMP's rules for entering, leaving and updating mapped data. Each has finished its copies when
 * it returns, and ends the program if the directive cannot be carried out. */
#ifndef OA_OFFLOAD_MAP_RULES_H
#define OA_OFFLOAD_MAP_RULES_H

#include "offload/map/construct.h"

void oa_map_enter(struct oa_construct *construct);
void oa_map_exit(struct oa_construct *construct);
void oa_map_update(struct oa_construct *construct);

/* Leaves the mappings that a region has entered and holds, with no second lookup. */
void oa_map_exit_region(struct oa_construct *construct);

/* For a region whose copies and kernel share one wait. What the first has to copy stays locked
 * until the second, which comes after the launch and does that wait. */
void oa_map_enter_and_hold(struct oa_construct *construct);
void oa_map_exit_held_region(struct oa_construct *construct);

#endif
