/* The numbers, callbacks and records of OpenMP 5.1's tool interface that concern devices. They are
 * written out here so that the runtime builds without <omp-tools.h>. An ompt_data_t is 64 bits. */
#ifndef OA_OFFLOAD_OBSERVE_OMPT_LAYOUTS_H
#define OA_OFFLOAD_OBSERVE_OMPT_LAYOUTS_H

#include <stddef.h>
#include <stdint.h>

enum oa_ompt_event {
    OA_OMPT_TARGET = 8,
    OA_OMPT_DATA_OP = 9,
    OA_OMPT_SUBMIT = 10,
    OA_OMPT_DEVICE_INITIALIZE = 12,
    OA_OMPT_DEVICE_FINALIZE = 13,
    OA_OMPT_DEVICE_LOAD = 14,
    OA_OMPT_TARGET_EMI = 33,
    OA_OMPT_DATA_OP_EMI = 34,
    OA_OMPT_SUBMIT_EMI = 35,

    OA_OMPT_TO_EMI = OA_OMPT_TARGET_EMI - OA_OMPT_TARGET
};

enum { OA_OMPT_BEGIN = 1, OA_OMPT_END };
enum { OA_OMPT_SET_ERROR = 0, OA_OMPT_SET_NEVER = 1, OA_OMPT_SET_ALWAYS = 5 };

/* Added to the kind of a directive. */
enum { OA_OMPT_NOWAIT = 8 };

typedef void oa_ompt_function(void);
typedef oa_ompt_function *oa_ompt_lookup(const char *name);

/* The arguments that a data operation's callbacks and its record share. */
struct oa_ompt_data_op {
    uint64_t id;
    int kind;
    void *source;
    int source_device;
    void *destination;
    int destination_device;
    size_t size;
    uint64_t end;
    const void *caller;
};

struct oa_ompt_record {
    int event;
    uint64_t time, thread, target;
    union {
        struct {
            int kind, endpoint, device;
            uint64_t task, id;
            const void *caller;
        } directive;
        struct oa_ompt_data_op data_op;
        struct {
            uint64_t id;
            unsigned requested_teams, granted_teams;
            uint64_t end;
        } kernel;
    };
};

_Static_assert(sizeof(struct oa_ompt_record) == 104, "the layout of ompt_record_ompt_t");

#endif
