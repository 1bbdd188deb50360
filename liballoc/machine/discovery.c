#include "machine/discovery.h"

#include <stdatomic.h>

#include "base/cancellation.h"
#include "machine/hwloc_loader.h"

static oa_mutex loading = OA_MUTEX(OA_RANK_TOPOLOGY);

/* Stored with release and loaded with acquire, so that the machine is complete when it is seen. */
static _Atomic enum { UNKNOWN, LOADED, LOST } state;
static struct oa_topology machine;

static int current_state(void)
{
    return atomic_load_explicit(&state, memory_order_acquire);
}

/* A constructor may wait here while it holds the dynamic loader's lock. So threads that race each
 * open hwloc for themselves, and the one that holds this lock has no more need of the loader. */
static oa_status load(struct oa_complaint *complaint)
{
    oa_status status = OA_OK;
    oa_lock(&loading);
    if (current_state() == UNKNOWN) {
        status = oa_topology_load(&machine, NULL, NULL, complaint);
        if (status == OA_OK)
            atomic_store_explicit(&state, LOADED, memory_order_release);
    }
    oa_unlock(&loading);
    return status;
}

/* False if another thread has settled the matter first. */
static bool give_up(void)
{
    oa_lock(&loading);
    bool is_first = current_state() == UNKNOWN;
    if (is_first)
        atomic_store_explicit(&state, LOST, memory_order_release);
    oa_unlock(&loading);
    return is_first;
}

static void discover(void)
{
    struct oa_complaint complaint;
    int cancellation = oa_cancellation_pause();
    oa_status status = oa_with_hwloc(load, &complaint);
    oa_cancellation_resume(cancellation);
    if (status == OA_OUT_OF_MEMORY)
        OA_WARN_ONCE("%s; only default memory is available for now", complaint.text);
    else if (status != OA_OK && give_up())
        oa_warn("%s; only default memory is available", complaint.text);
}

const struct oa_topology *oa_machine(void)
{
    if (current_state() == UNKNOWN)
        discover();
    return current_state() == LOADED ? &machine : NULL;
}

bool oa_machine_is_lost(void)
{
    return current_state() == LOST;
}

void oa_discovery_each_lock(oa_lock_action *action)
{
    action(&loading);
}
