/* Regions from many threads and tasks. */
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "device.h"

enum { THREADS = 6 };

CASE(no_update_of_shared_data_is_lost)
{
    enum { ROUNDS = MANY(3000) };
    static long tally[300];
#pragma omp parallel for num_threads(THREADS)
    for (int round = 0; round < THREADS * ROUNDS; round++) {
#pragma omp target map(tofrom : tally)
        for (int end = 0; end < 300; end += 299) {
#pragma omp atomic
            tally[end]++;
        }
    }
    CHECK(tally[0] == THREADS * ROUNDS && tally[299] == tally[0] && !is_present(tally));
}

struct list {
    int length, *values;
};
#pragma omp declare mapper(struct list list) map(list, list.values[0 : list.length])

CASE(a_deep_copy_is_seen_whole)
{
    static int values[64];
    struct list list = {64, values};
    uintptr_t host_address = (uintptr_t)values;
#pragma omp parallel for num_threads(THREADS)
    for (int round = 0; round < MANY(12000); round++) {
        bool attached = false;
#pragma omp target map(to : list) map(from : attached)
        attached = (uintptr_t)list.values != host_address;
        CHECK(attached);
    }
    CHECK(!is_present(values));
}

CASE(nowait_constructs_follow_their_dependences)
{
    enum { CHAINS = 4, LINKS = 25 };
    static long data[CHAINS][8];
    /* None starts until all are made: ThreadSanitizer cannot see libomp reuse a task's memory. */
    omp_event_handle_t all_made = {0};
#pragma omp task detach(all_made) depend(out : all_made)
    {
    }
    for (int chain = 0; chain < CHAINS; chain++) {
        long *own = data[chain];
#pragma omp target enter data map(to : own[0 : 8]) nowait depend(out : own[0]) depend(in : all_made)
        for (int link = 1; link <= LINKS; link++) {
#pragma omp target map(own[0 : 8]) nowait depend(inout : own[0])
            own[7] = own[7] == link - 1 ? link : -1;
        }
#pragma omp target update from(own[7 : 1]) nowait depend(inout : own[0])
#pragma omp target exit data map(release : own[0 : 8]) nowait depend(inout : own[0])
    }
    omp_fulfill_event(all_made);
#pragma omp taskwait
    for (int chain = 0; chain < CHAINS; chain++)
        CHECK(data[chain][7] == LINKS && !is_present(data[chain]));
}

CASE(every_thread_of_a_region_knows_its_device)
{
#pragma omp parallel for num_threads(4)
    for (int device = 0; device <= LAST_DEVICE; device++) {
        int right = 0;
#pragma omp target device(device) map(right)
        {
            int (*volatile is_initial)(void) = omp_is_initial_device;
            right = omp_get_device_num() == device && !is_initial();
        }
        CHECK(right && omp_get_device_num() == HOST);
    }
    int sum = 0;
#pragma omp target teams distribute parallel for device(LAST_DEVICE) num_teams(2) reduction(+ : sum)
    for (int i = 0; i < 100; i++)
        sum += omp_get_device_num();
    CHECK(sum == 100 * LAST_DEVICE);
}

static bool names(const char *dump, const void *address)
{
    char text[40];
    snprintf(text, sizeof text, "at %p)", address);
    return strstr(dump, text);
}

static void dump_or_churn(int self)
{
    static long slots[THREADS][8][4];
    static atomic_bool done;
    for (int round = 0; self == 0 ? round < 25 : !done; round++) {
        for (int i = 0; i < 8; i++) {
            long *slot = slots[self][i];
            slot[0] = round;
#pragma omp target enter data map(to : slot[0 : 4])
        }
        for (int i = 1; i < 8; i++) {
            long *slot = slots[self][i];
#pragma omp target exit data map(from : slot[0 : 4])
            CHECK(slot[0] == round);
        }
        if (self == 0) {
            ompx_dump_mapping_tables();
            const char *dump = take_output();
            CHECK(names(dump, slots[0][0]) && !names(dump, slots[0][1]));
            usleep(1000);
        }
    }
    done = true;
}

CASE(a_dump_is_safe_while_others_map)
{
    run_threads(3, dump_or_churn);
}
