/* Invariants. A build with --enable-debug checks them; any other build only compiles them. They are
 * for ompalloc's own mistakes: a program's mistakes get a message in every build. */
#ifndef OA_BASE_ASSERT_H
#define OA_BASE_ASSERT_H

#include <stdlib.h>

#include "base/message.h"

#ifndef OA_DEBUG
#define OA_DEBUG 0
#endif

#define OA_ASSERT(condition)                                                                       \
    ((void)(!OA_DEBUG || (condition) ||                                                            \
            (oa_warn("%s:%d: broken invariant: %s", __FILE__, __LINE__, #condition), abort(), 0)))

#endif
