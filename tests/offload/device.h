/* Looking at the default device from a test. */
#ifndef TESTS_OFFLOAD_DEVICE_H
#define TESTS_OFFLOAD_DEVICE_H

#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "offload/refusal.h"

#define HOST omp_get_initial_device()

/* There may be only one. */
#define LAST_DEVICE (omp_get_num_devices() - 1)

/* For the length of a loop of regions, which the simulator runs a hundred times slower. */
#ifdef SIMULATED
#define MANY(count) (((count) + 99) / 100)
#else
#define MANY(count) (count)
#endif

static inline bool is_present(const void *pointer)
{
    return omp_target_is_present(pointer, omp_get_default_device());
}

/* The device's copy of something that must be mapped. */
static inline void *copy_of(const void *pointer)
{
    void *copy = omp_get_mapped_ptr(pointer, omp_get_default_device());
    CHECK(copy && copy != pointer);
    return copy;
}

static inline void *fetch(void *to, const void *device_address, size_t size)
{
    CHECK(omp_target_memcpy(to, device_address, size, 0, 0, HOST, omp_get_default_device()) == 0);
    return to;
}

/* The value at an address of the device's, and that of the device's copy of a variable. */
#define AT(address)                                                                                \
    (*(__typeof__(address))fetch((__typeof__ (*(address))[1]){0}, address, sizeof(*(address))))
#define ON_DEVICE(lvalue) AT((__typeof__(lvalue) *)copy_of(&(lvalue)))

#define SET_ON_DEVICE(lvalue, value)                                                               \
    CHECK(omp_target_memcpy(copy_of(&(lvalue)), &(__typeof__(lvalue)){value}, sizeof(lvalue), 0,   \
                            0, omp_get_default_device(), HOST) == 0)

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
