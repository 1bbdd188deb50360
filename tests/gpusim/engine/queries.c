/* Special registers, and the functions that NVIDIA's driver gives to device code. */
#include "gpu.h"

#include <stdlib.h>
#include <time.h>

static uint64_t coordinate(uint64_t index, const uint32_t extents[3], uint64_t dimension)
{
    for (uint64_t i = 0; i < dimension; i++)
        index /= extents[i];
    return index < extents[dimension] ? index : index % extents[dimension];
}

/* The start of the hidden arguments of code object versions 5 and 6. */
static const void *hidden_arguments(void)
{
    static struct {
        _Alignas(8) uint32_t teams[3];
        uint16_t threads[3];
        char remainders_and_offsets[46];
        uint16_t dimensions;
        char services[54];
        uint32_t dynamic_shared_bytes;
        char rest[132];
    } hidden;
    _Static_assert(sizeof hidden == 256, "the size that the compiler assumes");
    for (int i = 0; i < 3; i++) {
        hidden.teams[i] = gpu.launch.teams[i];
        hidden.threads[i] = gpu.launch.threads[i];
        if (i == 0 || hidden.teams[i] > 1 || hidden.threads[i] > 1)
            hidden.dimensions = i + 1;
    }
    hidden.dynamic_shared_bytes = gpu.launch.dynamic_shared_bytes;
    return &hidden;
}

/* HSA's hsa_kernel_dispatch_packet_t. */
static const void *dispatch_packet(void)
{
    static struct {
        _Alignas(8) uint16_t header_and_setup[2];
        uint16_t threads[4];
        uint32_t grid[3], private_bytes, shared_bytes;
        char rest[32];
    } packet;
    for (int i = 0; i < 3; i++) {
        packet.threads[i] = gpu.launch.threads[i];
        packet.grid[i] = gpu.launch.threads[i] * gpu.launch.teams[i];
    }
    packet.shared_bytes = gpu.shared_bytes;
    return &packet;
}

/* An H100's clock counts from 1970. */
static uint64_t nanoseconds(void)
{
    enum { YEAR_2026 = 1767225600 };
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    now.tv_sec += YEAR_2026;
    gpu.watch++; /* a lane that waits for the clock is in no cycle */
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t answer(const struct lane *lane, enum gpusim_operation operation, uint64_t first,
                uint64_t second, uint64_t third)
{
    switch (operation) {
    case GPUSIM_THREAD:
        return coordinate(lane->thread, gpu.launch.threads, first);
    case GPUSIM_THREADS:
        return gpu.launch.threads[first];
    case GPUSIM_TEAM:
        return coordinate(lane->warp->team->number, gpu.launch.teams, first);
    case GPUSIM_TEAMS:
        return gpu.launch.teams[first];
    case GPUSIM_LANE:
        return __builtin_ctzll(lane->bit);
    case GPUSIM_LANES:
        return gpu.lanes;
    case GPUSIM_LANES_BELOW:
        return lane->bit - 1;
    case GPUSIM_COUNT_BELOW:
        return __builtin_popcountll(second << 32 * first & (lane->bit - 1)) + third;
    case GPUSIM_WARP:
        return lane->thread / gpu.lanes;
    case GPUSIM_PROCESSOR:
        return lane->warp->team - gpu.teams;
    case GPUSIM_PROCESSORS:
        return MOST_TEAMS;
    case GPUSIM_CLOCK:
        return nanoseconds();
    case GPUSIM_IS_SHARED:
        return is_shared(first);
    case GPUSIM_IS_PRIVATE:
        return is_private(first);
    case GPUSIM_IS_GLOBAL:
        return !is_shared(first) && !is_private(first);
    case GPUSIM_DYNAMIC_SHARED_BYTES:
        return gpu.launch.dynamic_shared_bytes;
    case GPUSIM_HIDDEN_ARGUMENTS:
        return (uintptr_t)hidden_arguments();
    case GPUSIM_DISPATCH_PACKET:
        return (uintptr_t)dispatch_packet();
    case GPUSIM_KERNEL_NUMBER:
        return gpu.entry->number;
    case GPUSIM_MALLOC:
        return (uintptr_t)malloc(first);
    case GPUSIM_FREE:
        free((void *)first);
        return 0;
    case GPUSIM_PRINT:
        return print_packed((const char *)first, (const char *)second);
    default:
        abort();
    }
}
