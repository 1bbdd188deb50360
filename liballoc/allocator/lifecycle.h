/* Making and destroying allocators, and choosing the default one. */
#ifndef OA_ALLOCATOR_LIFECYCLE_H
#define OA_ALLOCATOR_LIFECYCLE_H

#include "allocator/handles.h"
#include "base/message.h"

/* These leave the message to the caller. *HANDLE is zero after a failure. */
oa_status oa_allocator_create(oa_space space, size_t trait_count, const struct oa_trait *traits,
                              const void *caller, uint64_t *handle, struct oa_complaint *complaint);

/* Over a file if PATH is given, or else over BUFFER. */
oa_status oa_allocator_create_over(const char *path, void *buffer, size_t size, size_t trait_count,
                                   const struct oa_trait *traits, const void *caller,
                                   uint64_t *handle, struct oa_complaint *complaint);

/* These print their own. */
oa_status oa_allocator_destroy(uint64_t handle, const void *caller);
oa_status oa_allocator_set_default(uint64_t handle);
uint64_t oa_allocator_get_default(void);

/* The allocator of a live handle; otherwise NULL, after a message that starts with ACTION. */
struct oa_allocator *oa_allocator_require(uint64_t handle, const char *action);

#endif
