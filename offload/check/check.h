/* Finding wrong maps on a host device, in a binary that was not built for it.
 *
 * Each mapping has a shadow, which says of every byte whether one side's copy is out of date. That
 * alone is no mistake: it becomes one when somebody reads the byte. So reads are trapped:
 *
 *   region.c  a region runs with the pages of such bytes protected;
 *   host.c    after a directive, a rehearsal runs the host's code ahead with theirs protected;
 *   reach.c   before a region, a rehearsal runs it with every pointer to the host made invalid.
 *
 * All three cost time, which check.c rations. */
#ifndef OA_OFFLOAD_CHECK_CHECK_H
#define OA_OFFLOAD_CHECK_CHECK_H

#include "offload/base/events.h"

/* True if the run is checked. */
bool oa_check_start(void);
void oa_check_stop(void);

/* observe/observe.h has the contracts of these. */
void oa_check_directive(struct oa_directive *directive);
void oa_check_directive_end(const struct oa_directive *directive);
void oa_check_before(const struct oa_directive *directive, struct oa_operation *operation);
void oa_check_after(const struct oa_directive *directive, const struct oa_operation *operation);
void oa_check_global(const struct oa_device *device, struct oa_range host, uintptr_t address,
                     const char *name);
void oa_check_closing(struct oa_range library);

#endif
