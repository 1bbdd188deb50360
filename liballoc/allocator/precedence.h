/* Who keeps a memory space when a plan asks for more of it than there is.
 *
 * The rules of a plan are in order of precedence, and each has an allocator of its own. A request
 * that finds the space taken makes room by moving the pages of later rules to ordinary memory, the
 * last rule's first. So the hottest data ends up in fast memory however large the input is, and in
 * whatever order the program allocates. Data that is not live takes no room.
 *
 * The room is counted, and not asked of the kernel, since a lazy block takes no page until long
 * after it was allocated. */
#ifndef OA_ALLOCATOR_PRECEDENCE_H
#define OA_ALLOCATOR_PRECEDENCE_H

#include "allocator/handles.h"

/* Adds the allocator of the next rule, while the plan is loaded. */
void oa_precedence_add(struct oa_allocator *allocator);

enum oa_grant { OA_GRANTED, OA_GRANTED_IN_PART, OA_DENIED };

/* Makes room for SIZE more bytes of the rule with that INDEX. After a block that is granted in
 * part, oa_precedence_settle takes the rest out. */
enum oa_grant oa_precedence_request(size_t index, size_t size);
void oa_precedence_settle(size_t index);

/* Places the whole pages of a static array. */
void oa_precedence_place_static(size_t index, uintptr_t start, uintptr_t end);

void oa_precedence_each_lock(oa_lock_action *action);

#endif
