/* What a kernel's packet and arguments must be. No software checks them on a real GPU. */
#include "executables.h"

static uint32_t dimensions_of(const hsa_kernel_dispatch_packet_t *packet)
{
    return packet->setup >> HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS;
}

static void check_grid(const hsa_kernel_dispatch_packet_t *packet, uint32_t most_threads,
                       struct stand_in_launch *launch)
{
    const uint32_t grid[] = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z};
    uint32_t dimensions = dimensions_of(packet);
    uint64_t threads = 1;
    if (dimensions < 1 || dimensions > 3)
        stop("a packet has %u dimensions", dimensions);
    for (uint32_t i = 0; i < 3; i++) {
        if (grid[i] == 0 || launch->threads[i] == 0 || (i >= dimensions && grid[i] != 1))
            stop("dimension %u of a packet is empty, or is unused and not 1", i);
        if (grid[i] % launch->threads[i] != 0)
            stop("a grid of %u threads is no whole number of teams of %u", grid[i],
                 launch->threads[i]);
        launch->teams[i] = grid[i] / launch->threads[i];
        threads *= launch->threads[i];
    }
    if (threads > most_threads)
        stop("a team has %lu threads, and the kernel was compiled for %u", threads, most_threads);
}

struct stand_in_launch check_dispatch(const hsa_kernel_dispatch_packet_t *packet,
                                      const struct executable_symbol *kernel, int device)
{
    if (!kernel || kernel->kernel.type == MSGPACK_OBJECT_NIL ||
        kernel->symbol.module->device != device)
        stop("%#lx is no kernel object of GPU %d, or is destroyed", packet->kernel_object, device);
    uint32_t group = number(kernel->kernel, ".group_segment_fixed_size");
    uint32_t private = number(kernel->kernel, ".private_segment_fixed_size");
    if (packet->group_segment_size < group || packet->group_segment_size > GROUP_SEGMENT_SIZE)
        stop("a group segment of %u bytes is not from %u to %d", packet->group_segment_size, group,
             GROUP_SEGMENT_SIZE);
    if (packet->private_segment_size < private + number(kernel->kernel, ".uses_dynamic_stack"))
        stop("a private segment of %u bytes has no room for the kernel's stack",
             packet->private_segment_size);
    struct stand_in_launch launch = {
        .device = device,
        .threads = {packet->workgroup_size_x, packet->workgroup_size_y, packet->workgroup_size_z},
        .dynamic_shared_bytes = packet->group_segment_size - group,
        .stack_bytes = packet->private_segment_size - private};
    check_grid(packet, number(kernel->kernel, ".max_flat_workgroup_size"), &launch);
    return launch;
}

/* The simulator works them out for itself, so a wrong one would go unnoticed. */
static void check_hidden(const hsa_kernel_dispatch_packet_t *packet, msgpack_object argument,
                         const struct stand_in_launch *launch)
{
    const struct {
        const char *name;
        uint64_t value;
    } hidden[] = {
#define DIMENSION(letter, index)                                                                   \
    {"hidden_block_count_" letter, launch->teams[index]},                                          \
        {"hidden_group_size_" letter, launch->threads[index]}, {"hidden_remainder_" letter, 0},    \
        {"hidden_global_offset_" letter, 0}
        DIMENSION("x", 0),
        DIMENSION("y", 1),
        DIMENSION("z", 2),
        {"hidden_grid_dims", dimensions_of(packet)},
        {"hidden_dynamic_lds_size", launch->dynamic_shared_bytes},
    };
    for (size_t i = 0; i < COUNT(hidden); i++) {
        if (!is_text(member(argument, ".value_kind"), hidden[i].name))
            continue;
        uint64_t value = 0;
        memcpy(&value, (const char *)packet->kernarg_address + number(argument, ".offset"),
               number(argument, ".size"));
        if (value != hidden[i].value)
            stop("the argument %s is %lu, and should be %lu", hidden[i].name, value,
                 hidden[i].value);
    }
}

void check_arguments(const hsa_kernel_dispatch_packet_t *packet,
                     const struct executable_symbol *kernel, const struct stand_in_launch *launch)
{
    uintptr_t start = (uintptr_t)packet->kernarg_address;
    uint32_t size = number(kernel->kernel, ".kernarg_segment_size");
    const struct allocation *allocation = allocation_at(start);
    if (size == 0)
        return;
    if (!allocation || !(allocation->tag & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT) ||
        !span_holds(allocation->span, start, size) || start % KERNARG_ALIGNMENT != 0)
        stop("%#lx is not %u bytes from a kernarg pool, aligned to %d", start, size,
             KERNARG_ALIGNMENT);
    if (!(allocation->access & bit(launch->device)))
        stop("GPU %d has no access to the arguments at %#lx", launch->device, start);
    msgpack_object_array arguments = member(kernel->kernel, ".args").via.array;
    for (uint32_t i = 0; i < arguments.size; i++)
        check_hidden(packet, arguments.ptr[i], launch);
}
