/* hwloc opens its plugins for its first topology and closes them after its last, each time under a
 * lock of its own. A constructor runs under the dynamic loader's lock, so if one allocates then,
 * the two threads wait for each other, and no order of ompalloc's locks can prevent it. So one
 * empty topology is made first and kept for ever, which confines the danger to that call, and a
 * thread waits for it only so long. */
#include "machine/discovery.h"

#include <hwloc.h>
#include <stdatomic.h>
#include <time.h>

enum { PATIENCE_SECONDS = 3 };

static oa_mutex starting = OA_MUTEX(OA_RANK_HWLOC_START), loading = OA_MUTEX(OA_RANK_TOPOLOGY);

/* Stored with release and loaded with acquire, so that the machine is complete when it is seen. */
static _Atomic enum { NOT_STARTED, STARTED, LOADED, LOST } state;
static struct oa_topology machine;

static int current_state(void)
{
    return atomic_load_explicit(&state, memory_order_acquire);
}

static bool wait_for_turn(void)
{
    /* Relaxed: it only spares a constructor the wait at each further request. */
    static atomic_bool has_given_up;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    if (!atomic_load_explicit(&has_given_up, memory_order_relaxed))
        deadline.tv_sec += PATIENCE_SECONDS;
    if (oa_lock_until(&starting, &deadline))
        return true;
    atomic_store_explicit(&has_given_up, true, memory_order_relaxed);
    return false;
}

static oa_status start(struct oa_complaint *complaint)
{
    static hwloc_topology_t kept;
    if (!wait_for_turn())
        return oa_complain(complaint, OA_OUT_OF_MEMORY,
                           "another thread is stuck loading hwloc's plugins, perhaps because this "
                           "one is in a library's constructor");
    if (current_state() == NOT_STARTED && hwloc_topology_init(&kept) == 0)
        atomic_store_explicit(&state, STARTED, memory_order_release);
    oa_unlock(&starting);
    return current_state() != NOT_STARTED
               ? OA_OK
               : oa_complain(complaint, OA_OUT_OF_MEMORY, "no memory to start hwloc");
}

static oa_status load(struct oa_complaint *complaint)
{
    oa_status status = OA_OK;
    oa_lock(&loading);
    if (current_state() == STARTED) {
        status = oa_topology_load(&machine, NULL, NULL, complaint);
        if (status != OA_OUT_OF_MEMORY)
            atomic_store_explicit(&state, status == OA_OK ? LOADED : LOST, memory_order_release);
    }
    oa_unlock(&loading);
    return status;
}

static void discover(void)
{
    /* Relaxed: it guards no data. */
    static atomic_bool has_put_off;
    struct oa_complaint complaint;
    int cancellation = oa_cancellation_pause();
    oa_status status = current_state() == NOT_STARTED ? start(&complaint) : OA_OK;
    if (status == OA_OK)
        status = load(&complaint);
    oa_cancellation_resume(cancellation);
    bool may_pass = status == OA_OUT_OF_MEMORY;
    if (status != OA_OK &&
        !(may_pass && atomic_exchange_explicit(&has_put_off, true, memory_order_relaxed)))
        oa_warn("%s; only default memory is available%s", complaint.text,
                may_pass ? " for now" : "");
}

const struct oa_topology *oa_machine(void)
{
    if (current_state() < LOADED)
        discover();
    return current_state() == LOADED ? &machine : NULL;
}

bool oa_machine_is_lost(void)
{
    return current_state() == LOST;
}

void oa_discovery_each_lock(oa_lock_action *action)
{
    action(&starting);
    action(&loading);
}
