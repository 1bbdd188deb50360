/* Clearing and copying a GPU's memory, for calloc and realloc: the hooks of its provider. */
#ifndef OA_GPU_COPY_H
#define OA_GPU_COPY_H

#include "base/bits.h"
#include "provider/provider.h"

extern OA_HIDDEN const struct oa_provider_hooks oa_gpu_copy_hooks;

#endif
