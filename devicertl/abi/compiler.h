/* The types that clang 22's generated code passes. */
#ifndef OA_DEVICERTL_ABI_COMPILER_H
#define OA_DEVICERTL_ABI_COMPILER_H

#include "arch/arch.h"

/* Most entry points start with a place in the source and a thread's number, and need neither. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a parameter
#define OA_LOCATION OA_UNUSED void *location
#define OA_CALLER OA_LOCATION, OA_UNUSED int32_t caller

/* A region's variables. The usual number of them fits in a few words of shared memory. */
enum { OA_USUAL_ARGUMENTS = 64, OA_MOST_ARGUMENTS = 1024 };

/* A generic kernel's main thread has its workers run a region, and waits for them. WRAPPER is the
 * compiler's, and fetches the arguments. */
void oa_workers_run(void *wrapper, uint32_t threads, void **arguments, uint32_t argument_count);

/* The first argument of the kernel. Only one with a reduction across teams has any. */
struct oa_launch_environment *oa_launch_environment(void);

#endif
