/* What the runtime does, as those who observe it are told: directives, and the operations in each.
 */
#ifndef OA_OFFLOAD_BASE_EVENTS_H
#define OA_OFFLOAD_BASE_EVENTS_H

#include "offload/base/compiler.h"
#include "offload/base/range.h"

struct oa_device;
struct oa_launch;

/* Both kinds have OMPT's numbers, where it has any. */
enum oa_directive_kind { OA_ROUTINE, OA_REGION, OA_ENTER_DATA, OA_EXIT_DATA, OA_UPDATE_DATA };

enum oa_operation_kind {
    OA_NO_OPERATION,
    OA_ALLOCATE,
    OA_SEND,
    OA_FETCH,
    OA_RELEASE,
    OA_ASSOCIATE,
    OA_DISASSOCIATE,
    OA_FILL,
    OA_LAUNCH
};

/* A directive, or a call of an omp_target_ routine. One thread sees it through. */
struct oa_directive {
    enum oa_directive_kind kind;
    bool nowait;
    const struct oa_device *device;
    const struct oa_location *location; /* NULL for a routine */
    const char *routine;
    const void *caller;

    /* The rest is the observers'. */
    struct oa_directive *outer; /* a region on a host device may call a routine */
    int64_t start;
    void *task, *target_task;
    uint64_t id;
    bool is_checked;
};

struct oa_operation {
    enum oa_operation_kind kind;
    const struct oa_device *device;
    const struct oa_device *peer; /* that has the memory at HOST; NULL if that is the host's */
    uintptr_t host, address;      /* ADDRESS is the device's */
    size_t size;
    const char *name;
    uint64_t type; /* of the map clause */
    bool is_new;   /* the directive has just allocated the device's memory */

    const struct oa_launch *launch;
    bool shares_memory; /* the region may use the host's */

    /* The rest is the observers'. */
    int64_t start, end;
    uint64_t id;
    /* Around an allocation: see check/margins.h. At its end, this says whether it has them. */
    bool wants_margins;
};

#endif
