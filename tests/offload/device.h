/* Looking at the default device from a test. */
#ifndef TESTS_OFFLOAD_DEVICE_H
#define TESTS_OFFLOAD_DEVICE_H

#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "offload/refusal.h"

static inline bool is_present(const void *pointer)
{
    return omp_target_is_present(pointer, omp_get_default_device());
}

/* The device's copy of something that must be mapped. A host device's memory can be read. */
static inline void *copy_of(const void *pointer)
{
    void *copy = omp_get_mapped_ptr(pointer, omp_get_default_device());
    CHECK(copy && copy != pointer);
    return copy;
}

#define ON_DEVICE(lvalue) (*(__typeof__(lvalue) *)copy_of(&(lvalue)))

/* The number that omp_get_device_num gives in a region, or -1 if the region runs on the host. */
static inline int where_regions_run(void)
{
    int number = -2;
#pragma omp target map(from : number)
    number = omp_is_initial_device() ? -1 : omp_get_device_num();
    return number;
}

/* What has been written to stderr since the last call. The messages in it count as expected. */
const char *take_output(void);

#endif
