/* What the shared libraries link instead of hwloc: each call goes to the copy that hwloc_loader.c
 * has opened. Our own programs have no other hwloc to fear, and link the real one. */
#include "machine/hwloc_calls.h"

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define FUNCTION(result, name, parameters, arguments)                                              \
    result name parameters                                                                         \
    {                                                                                              \
        return oa_hwloc_calls->name arguments;                                                     \
    }
#define PROCEDURE(result, name, parameters, arguments)                                             \
    result name parameters                                                                         \
    {                                                                                              \
        oa_hwloc_calls->name arguments;                                                            \
    }

OA_HWLOC_FUNCTIONS(FUNCTION)
OA_HWLOC_PROCEDURES(PROCEDURE)
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
