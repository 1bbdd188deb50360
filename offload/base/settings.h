/* The offload runtime's environment variables. OMP_DEFAULT_DEVICE is libomp's to read. */
#ifndef OA_OFFLOAD_BASE_SETTINGS_H
#define OA_OFFLOAD_BASE_SETTINGS_H

#include <stdatomic.h>

#include "base/bits.h"

enum { OA_MAX_HOST_DEVICES = 16 };

/* The bits of LIBOMPTARGET_INFO. */
enum oa_topic {
    OA_TELL_ARGUMENTS = 0x1,
    OA_TELL_FOUND = 0x2,
    OA_TELL_TABLE = 0x4,
    OA_TELL_CHANGES = 0x8,
    OA_TELL_LAUNCHES = 0x10,
    OA_TELL_COPIES = 0x20,
    OA_TELL_ABSENT = 0x40,

    /* Not the user's to set: the run will have a report. Here it costs no test of its own. */
    OA_TELL_REPORT = 0x40000000
};

struct oa_settings {
    enum { OA_OFFLOAD_DEFAULT, OA_OFFLOAD_MANDATORY, OA_OFFLOAD_DISABLED } offload;
    int host_devices;
};

/* Reads the variables on the first call. */
const struct oa_settings *oa_settings(void);

extern OA_HIDDEN atomic_uint oa_topics;

void oa_set_topics(unsigned topics);

static inline bool oa_tells(unsigned topics)
{
    /* Relaxed: it guards no data. */
    return OA_UNLIKELY(atomic_load_explicit(&oa_topics, memory_order_relaxed) & topics);
}

#endif
