#include "offload/image/targets.h"

struct oa_target oa_targets[OA_MAX_TARGETS];
atomic_int oa_open_targets;

static struct back_end {
    const struct oa_device_operations *operations;
    bool is_open;
} back_ends[] = {{.operations = &oa_host_device_operations}};

static void add_target(const struct oa_device_operations *operations, int ordinal)
{
    int number = oa_target_count();
    struct oa_target *target = &oa_targets[number];
    struct oa_complaint complaint = {"out of memory"};
    target->device = (struct oa_device){operations, number, ordinal, .memory = 0};
    if (!target->table)
        target->table = oa_table_create();
    if (target->table && operations->open(&target->device, &complaint) == OA_OK)
        /* Release: see oa_target_count. */
        atomic_store_explicit(&oa_open_targets, number + 1, memory_order_release);
    else
        oa_warn("a device is left out: %s", complaint.text);
}

bool oa_targets_open_for(const void *bytes, size_t size)
{
    for (struct back_end *end = back_ends; end < back_ends + OA_COUNT(back_ends); end++) {
        if (!end->operations->accepts(bytes, size))
            continue;
        int count = end->is_open ? 0 : end->operations->count();
        for (int ordinal = 0; ordinal < count && oa_target_count() < OA_MAX_TARGETS; ordinal++)
            add_target(end->operations, ordinal);
        end->is_open = true;
        return true;
    }
    return false;
}
