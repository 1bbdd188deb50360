/* What the omp_target_ routines share. One that is given a wrong argument names it on stderr and
 * fails; none ends the program. */
#ifndef OA_OFFLOAD_ABI_ROUTINE_H
#define OA_OFFLOAD_ABI_ROUTINE_H

#include "offload/abi/foreign.h"
#include "offload/image/binaries.h"
#include "offload/observe/observe.h"

enum { OA_ROUTINE_FAILED = -1, OA_INITIAL_DEVICE = -1, OA_INVALID_DEVICE = -2 };

/* Sets *TARGET, to NULL for the host. False, after a message, if there is no such device. */
static inline bool oa_routine_target(const char *routine, int number, struct oa_target **target)
{
    int count = oa_target_count();
    *target = number >= 0 && number < count ? &oa_targets[number] : NULL;
    if (OA_LIKELY(*target) || number == count || number == OA_INITIAL_DEVICE)
        return true;
    oa_warn("%s: device %d does not exist: there are %d, and the host is number %d", routine,
            number, count, count);
    return false;
}

/* A routine that does one operation, as its observers see it. */
struct oa_call {
    struct oa_directive directive;
    struct oa_operation operation;
};

static inline void oa_call_begin(struct oa_call *call, const char *routine, const void *caller,
                                 struct oa_operation operation)
{
    *call = (struct oa_call){
        {OA_ROUTINE, .device = operation.device, .routine = routine, .caller = caller}, operation};
    oa_observe_directive(&call->directive);
    oa_observe_operation(&call->operation);
}

static inline void oa_call_end(struct oa_call *call)
{
    oa_observe_operation_end(&call->operation, NULL);
    oa_observe_directive_end(&call->directive);
}

/* Prints the cause, and returns OA_ROUTINE_FAILED. */
static inline int oa_routine_refuse(const char *routine, const char *cause)
{
    oa_warn("%s: %s", routine, cause);
    return OA_ROUTINE_FAILED;
}

#endif
