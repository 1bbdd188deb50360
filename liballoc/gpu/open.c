#include "gpu/open.h"

/* Stored with release and loaded with acquire, so that the GPU is open when it is seen. */
static _Atomic(const struct oa_gpu *) first_open[OA_GPU_DRIVERS];

/* Relaxed, all: only a child reads the first, and it writes the others while it has one thread. */
static atomic_bool driver_was_loaded, lost, is_child;

oa_status oa_gpu_open(struct oa_gpu *gpu, struct oa_complaint *complaint)
{
    if (oa_gpus_are_lost())
        return oa_complain(complaint, OA_UNAVAILABLE, OA_GPUS_ARE_LOST);
    /* Acquire, with the release below: what opening has set up is seen. */
    if (atomic_load_explicit(&gpu->is_open, memory_order_acquire))
        return OA_OK;
    oa_status status = gpu->operations->open(gpu, complaint);
    if (status != OA_OK)
        return status;
    const struct oa_gpu *none = NULL;
    atomic_compare_exchange_strong_explicit(&first_open[gpu->driver], &none, gpu,
                                            memory_order_acq_rel, memory_order_acquire);
    atomic_store_explicit(&gpu->is_open, true, memory_order_release);
    return OA_OK;
}

const struct oa_gpu *oa_driver_gpu_in_use(enum oa_gpu_driver driver)
{
    return oa_gpus_are_lost() ? NULL
                              : atomic_load_explicit(&first_open[driver], memory_order_acquire);
}

void oa_gpus_after_fork(void)
{
    atomic_store_explicit(&is_child, true, memory_order_relaxed);
    if (atomic_load_explicit(&driver_was_loaded, memory_order_relaxed))
        atomic_store_explicit(&lost, true, memory_order_relaxed);
}

bool oa_gpus_are_lost(void)
{
    return atomic_load_explicit(&lost, memory_order_relaxed);
}

void oa_gpus_note_driver_loaded(void)
{
    atomic_store_explicit(&driver_was_loaded, true, memory_order_relaxed);
}

bool oa_gpus_are_inherited(void)
{
    return atomic_load_explicit(&is_child, memory_order_relaxed);
}
