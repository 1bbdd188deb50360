/* The routines that read and set control variables, or ask about the team and the device. */
#include "abi/compiler.h"
#include "base/clock.h"
#include "base/record.h"
#include "team/place.h"
#include "work/loops.h"

int omp_get_thread_num(void)
{
    struct oa_place place = oa_place();
    return place.threads > 1 ? oa_thread_number() : 0;
}

int omp_get_num_threads(void)
{
    return oa_place().threads;
}

int omp_get_level(void)
{
    return oa_level();
}

int omp_get_active_level(void)
{
    return oa_team_size() > 1;
}

int omp_in_parallel(void)
{
    return omp_get_active_level();
}

int omp_get_ancestor_thread_num(int level)
{
    if (level < 0 || level > omp_get_level())
        return -1;
    return level == 1 && omp_in_parallel() ? (int)oa_thread_number() : 0;
}

int omp_get_team_size(int level)
{
    if (level < 0 || level > omp_get_level())
        return -1;
    return level == 1 ? (int)oa_team_size() : 1;
}

int omp_get_team_num(void)
{
    return oa_block_index();
}

int omp_get_num_teams(void)
{
    return oa_block_count();
}

int omp_get_thread_limit(void)
{
    return oa_team_capacity();
}

int omp_get_teams_thread_limit(void)
{
    return oa_team_capacity();
}

int omp_get_num_procs(void)
{
    return oa_block_size();
}

void omp_set_num_threads(int threads)
{
    if (threads > 0)
        oa_controls_to_change()->threads = threads;
}

int omp_get_max_threads(void)
{
    uint32_t threads = oa_controls()->threads;
    return threads > 0 ? threads : oa_team_capacity();
}

void omp_set_dynamic(int is_dynamic)
{
    oa_controls_to_change()->is_dynamic = is_dynamic != 0;
}

int omp_get_dynamic(void)
{
    return oa_controls()->is_dynamic;
}

int omp_get_supported_active_levels(void)
{
    return 1;
}

void omp_set_max_active_levels(int levels)
{
    if (levels >= 0)
        oa_controls_to_change()->may_be_active = levels > 0;
}

int omp_get_max_active_levels(void)
{
    return oa_controls()->may_be_active;
}

void omp_set_nested(int may_nest)
{
    if (may_nest)
        omp_set_max_active_levels(omp_get_supported_active_levels());
}

int omp_get_nested(void)
{
    return false;
}

void omp_set_schedule(uint32_t schedule, int chunk)
{
    uint32_t kind = schedule & ~OA_MONOTONIC;
    if (kind < OA_STATIC || kind > OA_AUTO)
        return;
    volatile struct oa_controls *controls = oa_controls_to_change();
    controls->schedule = schedule;
    controls->chunk = chunk > 0 ? chunk : kind != OA_STATIC;
}

void omp_get_schedule(uint32_t *schedule, int *chunk)
{
    *schedule = oa_controls()->schedule;
    *chunk = oa_controls()->chunk;
}

int omp_in_explicit_task(void)
{
    return oa_controls()->is_explicit;
}

int omp_in_final(void)
{
    return oa_controls()->is_final;
}

void omp_set_default_device(int device)
{
    oa_controls_to_change()->default_device = device;
}

int omp_get_default_device(void)
{
    return oa_controls()->default_device;
}

int omp_get_device_num(void)
{
    return oa_environment.device_number;
}

int omp_get_num_devices(void)
{
    return oa_environment.device_count;
}

int omp_get_initial_device(void)
{
    return oa_environment.device_count;
}

/* A kernel knows the name of its own device only. */
const char *omp_get_uid_from_device(int device)
{
    return device == omp_get_device_num() && oa_mailbox() ? oa_mailbox()->uid : NULL;
}

int omp_get_device_from_uid(const char *uid)
{
    enum { INVALID_DEVICE = -2 };
    const char *own = omp_get_uid_from_device(omp_get_device_num());
    for (; own && uid && *own == *uid; own++, uid++)
        if (*own == '\0')
            return omp_get_device_num();
    return INVALID_DEVICE;
}

double omp_get_wtick(void)
{
    return 1.0 / (double)oa_clock_rate(oa_environment.clock_hz);
}

double omp_get_wtime(void)
{
    return (double)oa_clock_elapsed() * omp_get_wtick();
}

/* A kernel has no bound on later teams, and no cancellation, priorities, binding or places. */
#define DEFINE_ANSWER(name, answer)                                                                \
    int name(void)                                                                                 \
    {                                                                                              \
        return answer;                                                                             \
    }

DEFINE_ANSWER(omp_is_initial_device, false)
DEFINE_ANSWER(omp_get_max_teams, 0)
DEFINE_ANSWER(omp_get_cancellation, false)
DEFINE_ANSWER(omp_get_max_task_priority, 0)
DEFINE_ANSWER(omp_get_proc_bind, 0)
DEFINE_ANSWER(omp_get_num_places, 0)
DEFINE_ANSWER(omp_get_partition_num_places, 0)
DEFINE_ANSWER(omp_get_place_num, -1)

int omp_get_place_num_procs(OA_UNUSED int place)
{
    return 0;
}

void omp_get_place_proc_ids(OA_UNUSED int place, OA_UNUSED int *processors)
{
}

void omp_get_partition_place_nums(OA_UNUSED int *places)
{
}

/* The device's address of an `indirect` function, given the host's. Any other stays as it is. */
void *__llvm_omp_indirect_call_lookup(void *function)
{
    const uintptr_t (*pairs)[2] = (const uintptr_t (*)[2])oa_environment.indirect_table;
    for (uint64_t low = 0, high = oa_environment.indirect_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (pairs[middle][0] == (uintptr_t)function)
            return (void *)pairs[middle][1];
        if (pairs[middle][0] < (uintptr_t)function)
            low = middle + 1;
        else
            high = middle;
    }
    return function;
}
