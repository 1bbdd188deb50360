/* GPU memory, for programs with or without OpenMP. ompalloc.h includes this header.
 *
 *     oa_space space;
 *     oa_allocator device;
 *     if (oa_gpu_space(OA_GPU_CUDA, 0, OA_GPU_DEVICE, &space) != OA_OK ||
 *         oa_create_allocator(space, 0, NULL, &device) != OA_OK) ...
 *     float *field = oa_alloc(count * sizeof *field, device);
 *
 * A driver is loaded by the first call that needs it. ompalloc works in each device's primary
 * context, which the CUDA runtime uses too, and leaves the caller's current context as it was.
 * A child that is forked after a driver was loaded has no GPUs. */
#ifndef OMPALLOC_GPU_H
#define OMPALLOC_GPU_H

#include <ompalloc.h>

#ifdef __cplusplus
extern "C" {
#endif

enum oa_gpu_driver {
    OA_GPU_CUDA = 0, /* NVIDIA's, for CUDA programs */
    OA_GPU_HSA = 1   /* AMD's, for HIP programs too */
};

/* Zero without the driver or a GPU. Prints nothing. */
OA_PUBLIC int oa_gpu_count(enum oa_gpu_driver driver);

/* Why the count is zero, with the driver's own words. NULL if it is not. */
OA_PUBLIC const char *oa_gpu_absence(enum oa_gpu_driver driver);

enum oa_gpu_memory {
    OA_GPU_DEVICE = 0,  /* the GPU's own, which the CPU cannot reach */
    OA_GPU_MANAGED = 1, /* for the CPU and the GPUs: managed on CUDA, fine-grained on HSA */
    OA_GPU_PINNED = 2   /* host memory that copies use at full speed */
};

/* A space for oa_create_allocator. ORDINAL is the driver's number for the GPU. Two traits have
 * other defaults here: blocks are aligned to 256 bytes, and the fallback is OA_FALLBACK_NULL.
 *
 * Unlike the driver's free, oa_free never waits: the GPU must have finished with the block. */
OA_PUBLIC oa_status oa_gpu_space(enum oa_gpu_driver driver, int ordinal, enum oa_gpu_memory memory,
                                 oa_space *space);

/* The bytes that ompalloc has from the driver for a GPU's space, live and kept for later. oa_trim
 * gives back what it can. Zero for any other space. */
OA_PUBLIC size_t oa_gpu_reserved(oa_space space);

/* ---- In a stream's order ----
 *
 * STREAM is a cudaStream_t or CUstream, or on AMD's GPUs a hipStream_t of the current device. NULL
 * is the legacy default stream, whatever the compiler's options. Both calls refuse a stream that a
 * graph is being captured from. They mix freely with oa_alloc and oa_free. */

/* Device memory may come from an earlier oa_gpu_free_async on the same stream, so it is for the
 * work that is queued on STREAM from now on, and for work that waits for that. Memory that the CPU
 * reaches may be used at once. */
OA_PUBLIC void *oa_gpu_alloc_async(size_t size, oa_allocator allocator, void *stream);

/* Frees any block of ompalloc's, which the work queued on STREAM so far may go on using. No other
 * stream gets it before that work is done. oa_trim, oa_destroy_allocator and a request that would
 * otherwise fail wait for that work. After a failure a live block is still live. */
OA_PUBLIC oa_status oa_gpu_free_async(void *block, void *stream);

#ifdef __cplusplus
}
#endif

#endif
