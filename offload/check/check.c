#include "offload/check/check.h"

#include <pthread.h>

#include "observe/variables.h"
#include "offload/base/clock.h"
#include "offload/base/libomp.h"
#include "offload/base/peek.h"
#include "offload/check/host.h"
#include "offload/check/margins.h"
#include "offload/check/mistakes.h"
#include "offload/check/reach.h"
#include "offload/check/region.h"
#include "offload/check/rehearsal.h"
#include "offload/check/traps.h"
#include "offload/device/device.h"

/* Guards everything in this folder. It is taken after a mapping's lock, and not held while a region
 * runs. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned directives_under_way, checked_under_way;
static bool can_trap;

/* Set in a child that was forked while another thread was in a directive. */
static bool has_given_up;

/* ---- Time ----
 *
 * A mistake belongs to a directive, so each is checked the first few times that it is met. Later,
 * it is checked while checking has taken at most a few times the program's own time. */

enum { SURE_VISITS = 2, SLOWDOWN = 2, MOST_TRAPS = 2048 };

static int64_t started, spent, entered, resumed;

static void start_work(void)
{
    entered = oa_now();
    /* Whatever happens next may touch the device's memory, or change the shadows. Nothing says
     * how much of a region's time its traps took, so all of it counts. */
    if (oa_traps_disarm() > 0)
        spent += entered - resumed;
}

static bool enter(void)
{
    if (has_given_up)
        return false;
    pthread_mutex_lock(&lock);
    start_work();
    return true;
}

static void leave(void)
{
    resumed = oa_now();
    spent += resumed - entered;
    pthread_mutex_unlock(&lock);
}

static int64_t time_left(void)
{
    int64_t allowance = 250 * (int64_t)OA_MILLISECOND;
    return allowance + SLOWDOWN * (oa_now() - started - spent) - spent;
}

static bool is_worth_checking(const void *caller)
{
    static struct site {
        const void *caller;
        unsigned visits;
    } sites[4093];
    size_t slot = (uintptr_t)caller % OA_COUNT(sites);
    for (int tries = 0; tries < 16; tries++, slot = (slot + 1) % OA_COUNT(sites)) {
        if (sites[slot].caller && sites[slot].caller != caller)
            continue;
        if (sites[slot].visits == SURE_VISITS)
            break;
        sites[slot] = (struct site){caller, sites[slot].visits + 1};
        return true;
    }
    return time_left() > 0;
}

static int64_t rehearsal_time(void)
{
    int64_t least = 100 * (int64_t)OA_MILLISECOND, left = time_left();
    return left < least ? least : left < OA_SECOND ? left : OA_SECOND;
}

/* ---- Starting ---- */

static void in_child(void)
{
    if (pthread_mutex_trylock(&lock) != 0) {
        has_given_up = true;
        return;
    }
    has_given_up = directives_under_way > 0;
    pthread_mutex_unlock(&lock);
}

bool oa_check_start(void)
{
    bool aborts;
    if (!oa_private_checks_maps(&aborts))
        return false;
    oa_mistakes_start(aborts);
    started = oa_now();
    (void)pthread_atfork(NULL, NULL, in_child);
    return true;
}

void oa_check_stop(void)
{
    if (oa_is_rehearsal())
        oa_rehearsal_end();
}

static void look_for_obstacles(void)
{
    const char *obstacle = oa_traps_obstacle();
    can_trap = !obstacle;
    /* This makes libomp explore the machine, which it could not do in a rehearsal. */
    int (*count_processors)(void) = (int (*)(void))oa_libomp_function("omp_get_num_procs");
    if (can_trap && count_processors)
        (void)count_processors();
    if (obstacle)
        oa_warn("--check cannot see reads %s, so of wrong maps it names only results that are "
                "dropped or overwritten, whether or not the host needs them",
                obstacle);
}

/* ---- Directives ---- */

static bool is_alone(void)
{
    return directives_under_way == 1;
}

/* Only a directive that is alone can be checked, so those of other threads take turns with it. The
 * wait has a limit, since a region may be waiting for one of them. */
static void wait_for_turn(bool wants_check)
{
    enum { PATIENCE_MILLISECONDS = 250 };
    for (int waited = 0; waited < PATIENCE_MILLISECONDS &&
                         (wants_check ? directives_under_way : checked_under_way) > 0;
         waited++) {
        pthread_mutex_unlock(&lock);
        nanosleep(&(struct timespec){.tv_nsec = OA_MILLISECOND}, NULL);
        pthread_mutex_lock(&lock);
        spent += wants_check ? OA_MILLISECOND : 0;
    }
}

void oa_check_directive(struct oa_directive *directive)
{
    static pthread_once_t looking = PTHREAD_ONCE_INIT;
    oa_check_stop();
    directive->is_checked = false;
    if (directive->device->gpu)
        return;
    pthread_once(&looking, look_for_obstacles);
    if (has_given_up)
        return;
    pthread_mutex_lock(&lock);
    bool wants_check = !directive->outer && is_worth_checking(directive->caller);
    /* A routine may have been called by a thread of a region's. */
    if (!directive->outer && directive->kind != OA_ROUTINE)
        wait_for_turn(wants_check);
    start_work();
    directives_under_way++;
    directive->is_checked = wants_check && is_alone();
    checked_under_way += directive->is_checked;
    leave();
}

void oa_check_directive_end(const struct oa_directive *directive)
{
    if (directive->device->gpu || !enter())
        return;
    /* After a `nowait` directive, the program goes on in another thread. */
    if (directive->is_checked)
        oa_host_check(can_trap, directive->nowait ? 0 : rehearsal_time(), MOST_TRAPS);
    directives_under_way--;
    checked_under_way -= directive->is_checked;
    leave();
}

/* ---- Operations ---- */

static bool gets_shadow(const struct oa_directive *directive)
{
    return directive->kind == OA_ENTER_DATA ||
           (directive->kind == OA_REGION && directive->is_checked);
}

/* The end of a section that is too long may lie in some other area, so several places are tried. */
static bool is_all_there(struct oa_range host)
{
    size_t step = oa_max(oa_range_size(host) / 16, OA_CHECK_PAGE);
    char byte;
    for (size_t left = oa_range_size(host); left > 0; left -= oa_min(left, step))
        if (!oa_peek(&byte, host.begin + left - 1, 1))
            return false;
    return true;
}

void oa_check_before(const struct oa_directive *directive, struct oa_operation *operation)
{
    enum { MOST_WITH_MARGINS = 4096 };
    if (directive->kind == OA_ROUTINE || operation->device->gpu || !enter())
        return;
    if (operation->kind == OA_ALLOCATE) {
        operation->wants_margins = gets_shadow(directive) && oa_shadow_count() < MOST_WITH_MARGINS;
    } else if (operation->kind == OA_SEND || operation->kind == OA_FETCH) {
        if (directive->is_checked && !is_all_there(oa_range_at(operation->host, operation->size)))
            oa_tell_too_long(directive, operation->name, operation->size);
    } else if (operation->kind == OA_RELEASE) {
        oa_shadow_end(operation->address, directive->location);
    } else if (operation->kind == OA_LAUNCH && directive->is_checked && is_alone() && can_trap) {
        oa_shadows_compare(operation->device);
        if (!operation->shares_memory)
            oa_reach_check(directive, operation->launch, rehearsal_time());
        oa_region_check_begin(directive, operation->launch->kernel, MOST_TRAPS);
    }
    leave();
}

void oa_check_after(const struct oa_directive *directive, const struct oa_operation *operation)
{
    if (directive->kind == OA_ROUTINE || operation->device->gpu || !enter())
        return;
    if (operation->kind == OA_ALLOCATE && gets_shadow(directive)) {
        oa_shadow_create(operation);
    } else if (operation->kind == OA_SEND || operation->kind == OA_FETCH) {
        oa_shadow_note_copy(operation, directive->location);
    } else if (operation->kind == OA_LAUNCH) {
        oa_shadows_note_region(directive->location);
        if (directive->is_checked)
            oa_region_check_end(directive);
    }
    leave();
}

void oa_check_global(const struct oa_device *device, struct oa_range host, uintptr_t address,
                     const char *name)
{
    if (device->gpu || !enter())
        return;
    oa_shadow_create_global(device, host, address, name);
    leave();
}

void oa_check_closing(struct oa_range library)
{
    oa_check_stop();
    if (!enter())
        return;
    oa_shadows_forget(library);
    leave();
}
