/* The environment variables that only GPUs heed. */
#ifndef OA_OFFLOAD_DEVICE_GPU_SETTINGS_H
#define OA_OFFLOAD_DEVICE_GPU_SETTINGS_H

#include <stddef.h>

/* All but the pool's size are zero if they are not set, and fit in 31 bits. */
struct oa_gpu_settings {
    size_t teams, team_threads;
    size_t stack_bytes, shared_bytes;
    size_t pool_bytes;
};

/* Reads the variables on the first call. */
const struct oa_gpu_settings *oa_gpu_settings(void);

#endif
