/* A route leads from an allocator's space and placement traits to the backend that serves a given
 * CPU. Allocators with the same traits share a route, and routes that come to the same memory share
 * a backend; both last as long as the process. An allocator over a file or buffer has its own. */
#ifndef OA_ALLOCATOR_ROUTE_H
#define OA_ALLOCATOR_ROUTE_H

#include <ompalloc/descriptor.h>

#include "allocator/plan.h"
#include "heap/backend.h"

struct oa_route;

/* For routes that are made from now on. */
void oa_force_provider(enum oa_provider_choice provider);
enum oa_provider_choice oa_forced_provider(void);

/* NULL without memory. */
struct oa_route *oa_route_for(const struct oa_descriptor *descriptor);

/* The backend for the calling thread. *CPU is where that holds, or OA_ANY_CPU. */
oa_status oa_route_backend(struct oa_route *route, struct oa_backend **backend, int *cpu);

/* How a block is placed for the calling thread; for moving one that exists. */
oa_status oa_route_treatment(struct oa_route *route, struct oa_treatment *treatment);

/* False if a block of BACKEND must move to change its size, since its parts depend on the size. */
bool oa_backend_allows_resize(const struct oa_backend *backend);

/* A route of its own for a provider that is open. SHARED says that a forked child sees the same
 * memory, and must keep out. Without memory, it closes the provider and gives NULL. */
struct oa_route *oa_route_create_private(const struct oa_host_provider *provider, bool shared);

/* True if an allocator's buffer overlaps the range. */
bool oa_routes_use_buffer(const char *base, size_t size);

/* Does nothing unless ROUTE is private. Its allocator's heaps must be gone. */
void oa_route_release(struct oa_route *route);

/* Once a GPU is in use, pinned allocators draw on backends that register a region at a time. False
 * if no backend had to be left. */
bool oa_routes_renew_pinned(void);

/* A child inherits no locked pages, so from then on pinned allocators draw on new backends. */
void oa_routes_after_fork(void);

void oa_routes_each_lock(oa_lock_action *action);

#endif
