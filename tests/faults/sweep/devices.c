/* Workloads for the offload runtime, on a host device. */
#include "offload/by_hand/calls.h"
#include "sweep.h"

/* Device numbers never change, so one that had no memory at the start stays left out. */
static bool register_image(void)
{
    static bool registered;
    allow_abort();
    if (!registered) {
        __tgt_register_lib(read_binary());
        CHECK(__tgt_get_num_devices() == 1 || (faults_are_on() && take_messages() > 0));
    }
    registered = true;
    return __tgt_get_num_devices() > 0;
}

WORKLOAD(a_region_and_its_data)
{
    static long small[2], large[300 * KIB];
    if (!register_image())
        return;
    small[0] = large[0] = 5;
    enter_data(one_item(large, sizeof large, TO));
    struct items *items = one_item(small, sizeof small, TO | FROM | ARGUMENT);
    add_item(items, large, sizeof large, ARGUMENT);
    /* Any other result has the program run the region on the host. */
    bool ran = SUCCEEDS(run_region(&add_one_marker, items, 3) == 0 ? OA_OK : OA_UNAVAILABLE);
    exit_data(one_item(large, sizeof large, FROM));
    CHECK(small[0] == 5 + ran && large[0] == 5 + ran);
}

WORKLOAD(device_memory_routines)
{
    static char host[64];
    if (!register_image())
        return;
    for (size_t size = 64; size < 10 * MIB; size *= 256) {
        void *block = omp_target_alloc(size, 0);
        if (!SUCCEEDS(block ? OA_OK : OA_OUT_OF_MEMORY))
            continue;
        int result = omp_target_associate_ptr(host, block, sizeof host, 0, 0);
        if (SUCCEEDS(result == 0 ? OA_OK : OA_OUT_OF_MEMORY))
            CHECK(omp_get_mapped_ptr(host, 0) == block && !omp_target_disassociate_ptr(host, 0));
        omp_target_free(block, 0);
    }
}

/* Enough in one shard to split the table's nodes, and one mapping that lies in many shards. */
WORKLOAD(a_growing_table)
{
    static char rows[40][8], wide[64 * MIB], device[1];
    bool associated[COUNT(rows) + 1];
    if (!register_image())
        return;
    for (size_t i = 0; i <= COUNT(rows); i++) {
        int result = i < COUNT(rows) ? omp_target_associate_ptr(rows[i], device, sizeof *rows, i, 0)
                                     : omp_target_associate_ptr(wide, device, sizeof wide, i, 0);
        associated[i] = SUCCEEDS(result == 0 ? OA_OK : OA_OUT_OF_MEMORY);
    }
    for (size_t i = 0; i <= COUNT(rows); i++) {
        char *host = i < COUNT(rows) ? rows[i] : wide;
        CHECK((uintptr_t)omp_get_mapped_ptr(host, 0) ==
              (associated[i] ? (uintptr_t)device + i : 0));
        CHECK(!associated[i] || omp_target_disassociate_ptr(host, 0) == 0);
    }
}
