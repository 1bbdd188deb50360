#include "offload/base/settings.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "devicertl/interface.h"

atomic_uint oa_topics;

/* As many host devices as LLVM's runtime has, so that programs written against it find theirs. */
static struct oa_settings settings = {.host_devices = 4};
static struct oa_gpu_settings of_gpus = {.pool_bytes = OA_DEVICE_POOL_DEFAULT_SIZE};

struct variable {
    const char *name;
    bool is_for_gpus;
    /* TEXT is not empty. A wrong value is named, and changes nothing. */
    void (*read)(const struct variable *variable, struct oa_text text);
    size_t *number, least, most;
};

static void read_number(const struct variable *variable, struct oa_text text)
{
    struct oa_complaint complaint;
    size_t number;
    if (oa_text_to_size(text, &number, &complaint) != OA_OK)
        oa_warn("%s: %s; it is ignored", variable->name, complaint.text);
    else if (number < variable->least || number > variable->most)
        oa_warn("%s: '%.*s' is not from %zu to %zu; it is ignored", variable->name,
                OA_TEXT_SHOWN(text), variable->least, variable->most);
    else
        *variable->number = number;
}

static void read_offload(const struct variable *variable, struct oa_text text)
{
    if (oa_text_is(text, "mandatory"))
        settings.offload = OA_OFFLOAD_MANDATORY;
    else if (oa_text_is(text, "disabled"))
        settings.offload = OA_OFFLOAD_DISABLED;
    else if (!oa_text_is(text, "default"))
        oa_warn("%s: '%.*s' is not mandatory, disabled or default; it is ignored", variable->name,
                OA_TEXT_SHOWN(text));
}

static void read_profile(const struct variable *variable, struct oa_text text)
{
    /* A set-user-ID program must not write where its caller says. */
    if (secure_getenv(variable->name))
        settings.profile = text;
}

static void store_topics(unsigned topics)
{
    /* Relaxed: see oa_tells. */
    atomic_fetch_and_explicit(&oa_topics, OA_OBSERVERS, memory_order_relaxed);
    atomic_fetch_or_explicit(&oa_topics, topics & ~(unsigned)OA_OBSERVERS, memory_order_relaxed);
}

static void read_topics(const struct variable *variable, struct oa_text text)
{
    struct oa_complaint unused;
    size_t topics = UINT_MAX;
    if (oa_text_is(text, "-1") || oa_text_is(text, "all") ||
        (oa_text_to_size(text, &topics, &unused) == OA_OK && topics <= UINT_MAX))
        store_topics((unsigned)topics);
    else
        oa_warn("%s: '%.*s' is not a sum of bits, -1 or all; it is ignored", variable->name,
                OA_TEXT_SHOWN(text));
}

/* Where two set the same thing, the later one wins. */
static const struct variable variables[] = {
    {"OMP_TARGET_OFFLOAD", false, .read = read_offload},
    {"OMPALLOC_HOST_DEVICES", false, read_number, &settings.host_devices, 0, OA_MAX_HOST_DEVICES},
    {"LIBOMPTARGET_INFO", false, .read = read_topics},
    {"LIBOMPTARGET_PROFILE", false, .read = read_profile},
    {"OMP_NUM_TEAMS", true, read_number, &of_gpus.teams, 1, INT32_MAX},
    {"OMP_TEAMS_THREAD_LIMIT", true, read_number, &of_gpus.team_threads, 1, INT32_MAX},
    {"OMPALLOC_FLANG_ALL_THREADS", true, read_number, &of_gpus.flang_has_all_threads, 0, 1},
    {"LIBOMPTARGET_STACK_SIZE", true, read_number, &of_gpus.stack_bytes, 1, OA_GIB},
    {"LIBOMPTARGET_SHARED_MEMORY_SIZE", true, read_number, &of_gpus.shared_bytes, 0, OA_GIB},
    {"LIBOMPTARGET_HEAP_SIZE", true, read_number, &of_gpus.pool_bytes, 0, OA_DEVICE_POOL_MAX_SIZE},
    {"OMPALLOC_DEVICE_HEAP", true, read_number, &of_gpus.pool_bytes, 0, OA_DEVICE_POOL_MAX_SIZE},
};

static void read_variables(bool for_gpus)
{
    for (const struct variable *at = variables; at < variables + OA_COUNT(variables); at++) {
        struct oa_text text = oa_text_from(at->is_for_gpus == for_gpus ? getenv(at->name) : NULL);
        if (text.length > 0)
            at->read(at, text);
    }
}

static void read_settings(void)
{
    read_variables(false);
}

static void read_gpu_settings(void)
{
    read_variables(true);
    if (of_gpus.pool_bytes > 0)
        of_gpus.pool_bytes = oa_round_up(oa_max(of_gpus.pool_bytes, OA_DEVICE_POOL_MIN_SIZE),
                                         OA_DEVICE_POOL_ALIGNMENT);
}

const struct oa_settings *oa_settings(void)
{
    static pthread_once_t reading = PTHREAD_ONCE_INIT;
    pthread_once(&reading, read_settings);
    return &settings;
}

const struct oa_gpu_settings *oa_gpu_settings(void)
{
    static pthread_once_t reading = PTHREAD_ONCE_INIT;
    pthread_once(&reading, read_gpu_settings);
    return &of_gpus;
}

void oa_set_topics(unsigned topics)
{
    /* The variable is read first, so that it cannot undo this later. */
    oa_settings();
    store_topics(topics);
}

void oa_add_observer(enum oa_topic observer)
{
    /* Relaxed: observers start while a binary registers, before any of its directives. */
    atomic_fetch_or_explicit(&oa_topics, observer, memory_order_relaxed);
}
