#include "offload/base/settings.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/text.h"
#include "observe/variables.h"

atomic_uint oa_topics;

/* As many as LLVM's runtime has, so that programs written against it find theirs. */
static struct oa_settings settings = {.host_devices = 4};

static void read_offload(void)
{
    struct oa_text text = oa_text_from(getenv("OMP_TARGET_OFFLOAD"));
    if (oa_text_is(text, "mandatory"))
        settings.offload = OA_OFFLOAD_MANDATORY;
    else if (oa_text_is(text, "disabled"))
        settings.offload = OA_OFFLOAD_DISABLED;
    else if (text.length > 0 && !oa_text_is(text, "default"))
        oa_warn("OMP_TARGET_OFFLOAD: '%.*s' is not mandatory, disabled or default; it is ignored",
                OA_TEXT_SHOWN(text));
}

static bool to_number(struct oa_text text, size_t most, size_t *number)
{
    struct oa_complaint unused;
    return oa_text_to_size(text, number, &unused) == OA_OK && *number <= most;
}

static void read_host_devices(void)
{
    struct oa_text text = oa_text_from(getenv("OMPALLOC_HOST_DEVICES"));
    size_t count;
    if (to_number(text, OA_MAX_HOST_DEVICES, &count))
        settings.host_devices = (int)count;
    else if (text.length > 0)
        oa_warn("OMPALLOC_HOST_DEVICES: '%.*s' is not a number from 0 to %d; it is ignored",
                OA_TEXT_SHOWN(text), OA_MAX_HOST_DEVICES);
}

static void store_topics(unsigned topics)
{
    topics = (topics & ~OA_TELL_REPORT) | (oa_private_wants_variables() ? OA_TELL_REPORT : 0);
    /* Relaxed: see oa_tells. */
    atomic_store_explicit(&oa_topics, topics, memory_order_relaxed);
}

static void read_topics(void)
{
    struct oa_text text = oa_text_from(getenv("LIBOMPTARGET_INFO"));
    size_t topics = UINT_MAX;
    if (oa_text_is(text, "-1") || oa_text_is(text, "all") || to_number(text, UINT_MAX, &topics))
        store_topics((unsigned)topics);
    else if (text.length > 0)
        oa_warn("LIBOMPTARGET_INFO: '%.*s' is not a sum of bits, -1 or all; it is ignored",
                OA_TEXT_SHOWN(text));
}

static void read_settings(void)
{
    read_offload();
    read_host_devices();
    store_topics(0);
    read_topics();
}

const struct oa_settings *oa_settings(void)
{
    static pthread_once_t reading = PTHREAD_ONCE_INIT;
    pthread_once(&reading, read_settings);
    return &settings;
}

void oa_set_topics(unsigned topics)
{
    /* The variable is read first, so that it cannot undo this later. */
    oa_settings();
    store_topics(topics);
}
