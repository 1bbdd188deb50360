#include "allocator/process.h"

#include <unistd.h>

#include "allocator/backends.h"
#include "allocator/devices.h"
#include "allocator/handles.h"
#include "allocator/placement.h"
#include "allocator/plan.h"
#include "allocator/spaces.h"
#include "allocator/startup.h"
#include "heap/page_map.h"
#include "heap/region.h"
#include "heap/thread.h"
#include "machine/discovery.h"
#include "observe/stats.h"

atomic_bool oa_started;

/* ---- Forking ----
 *
 * The locks are taken in the order of their ranks. Those of gpu/ are left out: a child cannot use
 * its parent's drivers, and so never takes them. */

static void before_fork(void)
{
    oa_discovery_each_lock(oa_lock_for_fork);
    oa_plan_each_lock(oa_lock_for_fork);
    oa_lock(&oa_snapshot_lock);
    oa_placements_each_lock(oa_lock_for_fork);
    oa_spaces_each_lock(oa_lock_for_fork);
    oa_handles_each_lock(oa_lock_for_fork);
    oa_threads_stop_all();
    oa_page_heaps_lock_all();
    oa_regions_each_lock(oa_lock_for_fork);
    oa_metadata_each_lock(oa_lock_for_fork);
}

static void after_fork(bool in_child)
{
    if (in_child)
        oa_gpus_after_fork();
    oa_metadata_each_lock(oa_unlock);
    oa_regions_each_lock(oa_unlock);
    oa_page_heaps_unlock_all();
    oa_threads_resume_all(in_child);
    oa_handles_each_lock(oa_unlock);
    oa_spaces_each_lock(oa_unlock);
    if (in_child)
        oa_backends_after_fork();
    oa_placements_each_lock(oa_unlock);
    if (in_child)
        oa_stats_after_fork();
    oa_unlock(&oa_snapshot_lock);
    oa_plan_each_lock(oa_unlock);
    oa_discovery_each_lock(oa_unlock);
}

static void in_parent(void)
{
    after_fork(false);
}

static void in_child(void)
{
    after_fork(true);
    oa_devices_after_fork();
}

/* ---- Starting ---- */

static void read_settings(void)
{
    oa_settings_apply();
    /* Release: see oa_start. */
    atomic_store_explicit(&oa_started, true, memory_order_release);
}

static void set_up(void)
{
    oa_size_classes_init();
    oa_metadata_init();
    oa_page_map_init();
    oa_links_init();
    oa_threads_init();
    oa_handles_init();
    if (pthread_atfork(before_fork, in_parent, in_child) != 0)
        oa_warn("no memory for fork handlers; a forked child must not allocate");
}

void oa_start_slowly(void)
{
    static pthread_once_t setting_up = PTHREAD_ONCE_INIT, reading = PTHREAD_ONCE_INIT;
    pthread_once(&setting_up, set_up);
    /* In a program's preinit functions the C library has no environment yet. */
    if (environ)
        pthread_once(&reading, read_settings);
}
