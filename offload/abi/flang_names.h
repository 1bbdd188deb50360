/* Names and lines for the observers of flang's directives.
 *
 * flang 22 gives a region no location, and other directives one without a file. It names an
 * array's descriptor but not its data, and neither of them in an implicit map. */
#ifndef OA_OFFLOAD_ABI_FLANG_NAMES_H
#define OA_OFFLOAD_ABI_FLANG_NAMES_H

#include "offload/base/compiler.h"

struct oa_naming {
    const struct oa_location *location;
    const char **names;
};

/* What clang would have passed, as far as it can be worked out. It lasts for ever. Other compilers'
 * directives keep what they have. MARKER is a region's, or NULL. */
struct oa_naming oa_naming_of(const struct oa_location *location, const void *marker,
                              const struct oa_clauses *clauses);

#endif
