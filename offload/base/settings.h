/* The offload runtime's environment variables. OMP_DEFAULT_DEVICE is libomp's to read. */
#ifndef OA_OFFLOAD_BASE_SETTINGS_H
#define OA_OFFLOAD_BASE_SETTINGS_H

#include <stdatomic.h>

#include "base/bits.h"
#include "base/text.h"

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

    /* The user cannot set these. Here they cost no test of their own. */
    OA_TELL_CHECK = 0x8000000,
    OA_TELL_PROFILE = 0x10000000,
    OA_TELL_TOOL = 0x20000000, /* through OMPT */
    OA_TELL_REPORT = 0x40000000,
    OA_OBSERVERS = OA_TELL_CHECK | OA_TELL_PROFILE | OA_TELL_TOOL | OA_TELL_REPORT
};

enum oa_offload { OA_OFFLOAD_DEFAULT, OA_OFFLOAD_MANDATORY, OA_OFFLOAD_DISABLED };

struct oa_settings {
    enum oa_offload offload;
    size_t host_devices;
    struct oa_text profile; /* a file's name, or empty */
};

/* All but the pool's size are zero if they are not set, and fit in 31 bits. */
struct oa_gpu_settings {
    size_t teams, team_threads;
    size_t flang_has_all_threads;
    size_t stack_bytes, shared_bytes;
    size_t pool_bytes;
};

/* Each reads its variables on its first call, so a program without GPUs hears nothing of theirs. */
const struct oa_settings *oa_settings(void);
const struct oa_gpu_settings *oa_gpu_settings(void);

extern OA_HIDDEN atomic_uint oa_topics;

/* Leaves the observers as they are. */
void oa_set_topics(unsigned topics);

void oa_add_observer(enum oa_topic observer);

static inline bool oa_tells(unsigned topics)
{
    /* Relaxed: it guards no data. */
    return OA_UNLIKELY(atomic_load_explicit(&oa_topics, memory_order_relaxed) & topics);
}

#endif
