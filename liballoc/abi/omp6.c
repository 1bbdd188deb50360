/* The memory space routines of OpenMP 6.0, each with a Fortran shadow that takes references. */
#include "allocator/resources.h"

/* Defines omp_get_NAME_memspace and omp_get_NAME_allocator, from an expression for the space. */
#define ROUTINES(name, suffix, parameters, space)                                                  \
    OA_PUBLIC oa_space omp_get_##name##_memspace##suffix parameters                                \
    {                                                                                              \
        return space;                                                                              \
    }                                                                                              \
    OA_PUBLIC oa_allocator omp_get_##name##_allocator##suffix parameters                           \
    {                                                                                              \
        return oa_allocator_for_space(space);                                                      \
    }

#define FOR_DEVICES(name, with_host)                                                               \
    ROUTINES(name, , (int count, const int *devices, oa_space space),                              \
             oa_space_for_devices(count, devices, with_host, space))                               \
    ROUTINES(name, _, (const int *count, const int *devices, const oa_space *space),               \
             oa_space_for_devices(*count, devices, with_host, *space))

#define FOR_DEVICE(name, with_host)                                                                \
    ROUTINES(name, , (int device, oa_space space),                                                 \
             oa_space_for_devices(1, &device, with_host, space))                                   \
    ROUTINES(name, _, (const int *device, const oa_space *space),                                  \
             oa_space_for_devices(1, device, with_host, *space))

FOR_DEVICES(devices, false)
FOR_DEVICES(devices_and_host, true)
FOR_DEVICE(device, false)
FOR_DEVICE(device_and_host, true)
ROUTINES(devices_all, , (oa_space space), oa_space_for_all_devices(space))
ROUTINES(devices_all, _, (const oa_space *space), oa_space_for_all_devices(*space))

OA_PUBLIC int omp_get_memspace_num_resources(oa_space space)
{
    return oa_space_resource_count(space);
}

OA_PUBLIC int omp_get_memspace_num_resources_(const oa_space *space)
{
    return oa_space_resource_count(*space);
}

OA_PUBLIC oa_space omp_get_submemspace(oa_space space, int count, const int *resources)
{
    return oa_subspace(space, count, resources);
}

OA_PUBLIC oa_space omp_get_submemspace_(const oa_space *space, const int *count,
                                        const int *resources)
{
    return oa_subspace(*space, *count, resources);
}
