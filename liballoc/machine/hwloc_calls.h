/* Every function of hwloc that the library calls, directly or through hwloc's inline helpers. */
#ifndef OA_MACHINE_HWLOC_CALLS_H
#define OA_MACHINE_HWLOC_CALLS_H

/* The libraries define these names themselves, in hwloc_forward.c, and must not export them. */
#include <hwloc/autogen/config.h>
#undef HWLOC_DECLSPEC
#define HWLOC_DECLSPEC __attribute__((visibility("hidden")))
#include <hwloc.h>

#include "base/bits.h"

/* A row is the result, the name, the parameters, and the same as arguments. The compiler checks it
 * against hwloc's header. */
/* clang-format off */
#define OA_HWLOC_FUNCTIONS(each) \
    each(unsigned, hwloc_get_api_version, (void), ()) \
    each(int, hwloc_bitmap_intersects, (hwloc_const_bitmap_t a, hwloc_const_bitmap_t b), (a, b)) \
    each(int, hwloc_bitmap_isset, (hwloc_const_bitmap_t a, unsigned b), (a, b)) \
    each(int, hwloc_bitmap_iszero, (hwloc_const_bitmap_t a), (a)) \
    each(int, hwloc_bitmap_last, (hwloc_const_bitmap_t a), (a)) \
    each(int, hwloc_distances_get_by_type, \
         (hwloc_topology_t a, hwloc_obj_type_t b, unsigned *c, struct hwloc_distances_s **d, \
          unsigned long e, unsigned long f), (a, b, c, d, e, f)) \
    each(unsigned, hwloc_get_nbobjs_by_depth, (hwloc_topology_t a, int b), (a, b)) \
    each(hwloc_obj_t, hwloc_get_obj_by_depth, (hwloc_topology_t a, int b, unsigned c), (a, b, c)) \
    each(int, hwloc_get_type_depth, (hwloc_topology_t a, hwloc_obj_type_t b), (a, b)) \
    each(int, hwloc_memattr_get_best_initiator, \
         (hwloc_topology_t a, hwloc_memattr_id_t b, hwloc_obj_t c, unsigned long d, \
          struct hwloc_location *e, hwloc_uint64_t *f), (a, b, c, d, e, f)) \
    each(int, hwloc_memattr_get_value, \
         (hwloc_topology_t a, hwloc_memattr_id_t b, hwloc_obj_t c, struct hwloc_location *d, \
          unsigned long e, hwloc_uint64_t *f), (a, b, c, d, e, f)) \
    each(hwloc_const_nodeset_t, hwloc_topology_get_allowed_nodeset, (hwloc_topology_t a), (a)) \
    each(int, hwloc_topology_init, (hwloc_topology_t *a), (a)) \
    each(int, hwloc_topology_load, (hwloc_topology_t a), (a)) \
    each(int, hwloc_topology_set_cache_types_filter, \
         (hwloc_topology_t a, enum hwloc_type_filter_e b), (a, b)) \
    each(int, hwloc_topology_set_components, \
         (hwloc_topology_t a, unsigned long b, const char *c), (a, b, c)) \
    each(int, hwloc_topology_set_flags, (hwloc_topology_t a, unsigned long b), (a, b)) \
    each(int, hwloc_topology_set_synthetic, (hwloc_topology_t a, const char *b), (a, b)) \
    each(int, hwloc_topology_set_type_filter, \
         (hwloc_topology_t a, hwloc_obj_type_t b, enum hwloc_type_filter_e c), (a, b, c)) \
    each(int, hwloc_topology_set_xmlbuffer, (hwloc_topology_t a, const char *b, int c), (a, b, c))

/* Those that return nothing. */
#define OA_HWLOC_PROCEDURES(each) \
    each(void, hwloc_distances_release, (hwloc_topology_t a, struct hwloc_distances_s *b), (a, b)) \
    each(void, hwloc_topology_destroy, (hwloc_topology_t a), (a))
/* clang-format on */

#define OA_HWLOC_MEMBER(result, name, parameters, arguments) __typeof__(name) *(name);
struct oa_hwloc_calls {
    OA_HWLOC_FUNCTIONS(OA_HWLOC_MEMBER)
    OA_HWLOC_PROCEDURES(OA_HWLOC_MEMBER)
};

/* Set only inside oa_with_hwloc. */
extern OA_HIDDEN OA_THREAD_LOCAL const struct oa_hwloc_calls *oa_hwloc_calls;

#endif
