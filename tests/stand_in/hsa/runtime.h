/* What the files of the stand-in libhsa-runtime64 share. */
#ifndef STAND_IN_HSA_RUNTIME_H
#define STAND_IN_HSA_RUNTIME_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "../core/calls.h"
#include "../core/memory.h"
#include "../core/work.h"

enum {
    MAX_WORKGROUP_SIZE = 1024,
    GROUP_SEGMENT_SIZE = 64 * KIB,
    KERNARG_ALIGNMENT = 16,
    ISA_NAME_SIZE = 2 * NAME_SIZE,
    MIN_QUEUE_SIZE = 64,
    MAX_QUEUE_SIZE = 128 * KIB,
    TIMESTAMPS_PER_SECOND = 1000000000
};

/* The owner of every object: all of them end with the last hsa_shut_down. */
enum { RUNTIME = 1 };

bool is_started(void);

/* Opens an entry point that needs hsa_init. */
#define STARTED_CALL()                                                                             \
    FALLIBLE_CALL();                                                                               \
    REQUIRE(is_started(), HSA_STATUS_ERROR_NOT_INITIALIZED, "hsa_init has not succeeded")

#define REQUIRE_ARGUMENT(condition)                                                                \
    REQUIRE(condition, HSA_STATUS_ERROR_INVALID_ARGUMENT, "invalid argument: needs %s", #condition)

/* One case of a query's switch. It writes exactly the type that the header names. */
#define ANSWER(attribute, type, ...)                                                               \
    case attribute:                                                                                \
        memcpy(value, &(type){__VA_ARGS__}, sizeof(type));                                         \
        return HSA_STATUS_SUCCESS

/* A device is a GPU's number, or HOST for the CPU. */
hsa_agent_t agent_of(int device);
hsa_status_t find_agent(hsa_agent_t agent, int *device);
uint64_t timestamp(void);

/* Returns its length. */
int name_isa(int device, char name[ISA_NAME_SIZE]);

/* Whether hsa_amd_svm_attributes_set has opened all of a range of the host's to a GPU. */
bool is_mapped_in_place(struct span range, int device);

/* A kernel has touched memory that it cannot reach. */
void report_memory_fault(int device);

struct signal {
    struct object object;
    hsa_signal_value_t value;
    int dependents; /* queued work that has yet to see it at 0 */
    bool has_woken_early;

    /* Set for a queue's doorbell. */
    void (*ring)(struct signal *doorbell, hsa_signal_value_t index);
    void *queue;
};

hsa_status_t find_signal(hsa_signal_t handle, struct signal **signal);

/* For calls that have no status to return. */
struct signal *signal_of(hsa_signal_t handle);

/* A work names its completion signal in this one of its `uses`. */
enum { COMPLETION = MAX_USES - 1 };

void expect_completion(struct work *work, struct signal *signal);
void complete(const struct work *work, bool has_failed);

/* For a work's is_ready: whether the signal is 0, and otherwise what work would lower it. */
bool is_zero(hsa_signal_t handle, uint64_t *helper);
void count_dependent(hsa_signal_t handle, int change);

/* The ticket of queued work that completes the signal, or 0. */
uint64_t lowering_work(const struct signal *signal);

#endif
