/* The backends of the process. Placements that come to the same memory share one, which lasts as
 * long as the process. An allocator over a file or a buffer has one of its own. */
#ifndef OA_ALLOCATOR_BACKENDS_H
#define OA_ALLOCATOR_BACKENDS_H

#include "allocator/providers.h"
#include "gpu/gpu.h"
#include "heap/backend.h"

/* Finds or makes the backend for such host pages. */
oa_status oa_backend_of_pages(enum oa_provider_choice choice, enum oa_memkind kind,
                              const struct oa_page_policy *policy, struct oa_backend **backend);

/* The same for the space of a GPU that is in use. NULL without memory. */
struct oa_backend *oa_backend_of_gpu(oa_space space);
bool oa_gpu_backend_exists(oa_space space);

/* The bytes that a GPU's space has from its driver. */
size_t oa_gpu_space_reserved(oa_space space);

/* ---- Files and buffers ---- */

/* Takes over a provider that is open. IS_SHARED says that a forked child sees the same memory, and
 * must keep out. Without memory, it closes the provider and gives NULL. */
struct oa_backend *oa_backend_create(const struct oa_host_provider *provider, bool is_shared);

/* Its allocator's heaps must be gone. */
void oa_backend_destroy(struct oa_backend *backend);

/* True if an allocator's buffer overlaps the range. */
bool oa_backends_use_buffer(const char *base, size_t size);

/* ---- Retiring ---- */

/* OA_OK, or why a backend must serve no new request. Its blocks stay valid. A shared one is
 * replaced by asking for it again. */
oa_status oa_backend_status(const struct oa_backend *backend);

/* Once a GPU is in use, pinned memory comes from backends that register a region at a time. False
 * if no backend had to be retired for that. */
bool oa_backends_renew_pinned(void);

/* A child inherits no locks on pages, and its first write to a page copies it to wherever there is
 * room. So its demands draw on new backends. */
void oa_backends_after_fork(void);

void oa_backends_each_lock(oa_lock_action *action);

#endif
