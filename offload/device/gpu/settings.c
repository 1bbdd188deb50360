#include "offload/device/gpu/settings.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/bits.h"
#include "base/text.h"
#include "devicertl/interface.h"

static struct oa_gpu_settings settings = {.pool_bytes = OA_DEVICE_POOL_DEFAULT_SIZE};

static bool read_number(const char *name, size_t least, size_t most, size_t *value)
{
    struct oa_text text = oa_text_from(getenv(name));
    struct oa_complaint complaint;
    size_t number;
    if (text.length == 0)
        return false;
    if (oa_text_to_size(text, &number, &complaint) != OA_OK) {
        oa_warn("%s: %s; it is ignored", name, complaint.text);
        return false;
    }
    if (number < least || number > most) {
        oa_warn("%s: '%.*s' is not from %zu to %zu; it is ignored", name, OA_TEXT_SHOWN(text),
                least, most);
        return false;
    }
    *value = number;
    return true;
}

static void read_settings(void)
{
    size_t *pool = &settings.pool_bytes;
    read_number("OMP_NUM_TEAMS", 1, INT32_MAX, &settings.teams);
    read_number("OMP_TEAMS_THREAD_LIMIT", 1, INT32_MAX, &settings.team_threads);
    read_number("LIBOMPTARGET_STACK_SIZE", 1, OA_GIB, &settings.stack_bytes);
    read_number("LIBOMPTARGET_SHARED_MEMORY_SIZE", 0, OA_GIB, &settings.shared_bytes);
    if (!read_number("OMPALLOC_DEVICE_HEAP", 0, OA_DEVICE_POOL_MAX_SIZE, pool))
        read_number("LIBOMPTARGET_HEAP_SIZE", 0, OA_DEVICE_POOL_MAX_SIZE, pool);
    if (*pool > 0)
        *pool = oa_round_up(oa_max(*pool, OA_DEVICE_POOL_MIN_SIZE), OA_DEVICE_POOL_ALIGNMENT);
}

const struct oa_gpu_settings *oa_gpu_settings(void)
{
    static pthread_once_t reading = PTHREAD_ONCE_INIT;
    pthread_once(&reading, read_settings);
    return &settings;
}
