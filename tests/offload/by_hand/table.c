/* The mapping table at size, and between threads. */
#include <stdatomic.h>
#include <stdlib.h>

#include "calls.h"

/* Enough bytes under each of the table's locks for an index of several levels. */
enum { BYTES = 1 << 16, SHUFFLER = 40503 };

static char bytes[BYTES];

static void expect_exactly(const bool *mapped)
{
    for (int i = 0; i < BYTES; i++) {
        const char *copy = omp_get_mapped_ptr(&bytes[i], 0);
        if (!copy == mapped[i] || (copy && *copy != bytes[i]))
            FAIL("byte %d is wrong", i);
    }
}

CASE(many_mappings_come_and_go_in_any_order)
{
    static const unsigned orders[] = {1, BYTES - 1, SHUFFLER, SHUFFLER, 1, BYTES - 1};
    static bool mapped[BYTES];
    __tgt_register_lib(read_binary());
    for (size_t round = 0; round < COUNT(orders); round++) {
        for (unsigned i = 0; i < BYTES; i++) {
            unsigned at = i * orders[round] % BYTES;
            bytes[at] = (char)(at + round);
            mapped[at] = !mapped[at];
            (mapped[at] ? enter_data : exit_data)(one_item(&bytes[at], 1, TO));
            if (i % (BYTES / 2) == BYTES / 2 - 100)
                expect_exactly(mapped);
        }
    }
    expect_exactly(mapped);
}

CASE(a_small_mapping_costs_at_most_200_bytes)
{
    enum { MAPPINGS = 200000, SIZE = 64 };
    char *data = aligned_alloc(4096, MAPPINGS * SIZE);
    for (size_t i = 0; i < MAPPINGS; i++)
        data[i * SIZE] = 1;
    __tgt_register_lib(read_binary());
    CHECK(!omp_get_mapped_ptr(data, 0));
    size_t before = resident_bytes();
    for (size_t i = 0; i < MAPPINGS; i++)
        enter_data(one_item(data + i * SIZE, SIZE, TO));
    EXPECT_GROWTH_WITHIN(before, MAPPINGS * 200);
    free(data);
}

CASE(counts_pass_16_bits)
{
    __tgt_register_lib(read_binary());
    for (int i = 0; i < 70000; i++)
        enter_data(one_item(bytes, 8, 0));
    for (int i = 0; i < 70000; i++) {
        CHECK(omp_get_mapped_ptr(bytes, 0));
        exit_data(one_item(bytes, 8, 0));
    }
    CHECK(!omp_get_mapped_ptr(bytes, 0));
}

/* ---- Threads ---- */

enum { WORDS = 1 << 13, ROUNDS = 1500 };

static long left[WORDS], right[WORDS];

/* Half of the threads name the arrays in the other order. */
static void map_both(int self)
{
    long *arrays[] = {left, right};
    for (int round = 0; round < ROUNDS; round++) {
        struct items *items = one_item(arrays[self % 2], sizeof left, TO);
        add_item(items, arrays[1 - self % 2], sizeof left, TO);
        enter_data(items);
        CHECK(*(long *)omp_get_mapped_ptr(&left[WORDS - 1], 0) == 1);
        CHECK(*(long *)omp_get_mapped_ptr(&right[WORDS - 1], 0) == 2);
        exit_data(items);
    }
}

CASE(nobody_sees_an_unfinished_copy_or_deadlocks)
{
    __tgt_register_lib(read_binary());
    left[WORDS - 1] = 1, right[WORDS - 1] = 2;
    run_threads(6, map_both);
    CHECK(!omp_get_mapped_ptr(left, 0) && !omp_get_mapped_ptr(right, 0));
}

static void delete_and_reuse(long *device_copy)
{
    exit_data(one_item(left, sizeof left, DELETE));
    CHECK(!omp_get_mapped_ptr(left, 0));
    enter_data(one_item(right, sizeof right, TO));
    CHECK(device_copy[0] == 5);
    device_copy[0] = 6;
}

CASE(a_region_keeps_its_memory_when_the_mapping_is_deleted)
{
    __tgt_register_lib(read_binary());
    left[0] = 5;
    struct items items = {0};
    add_item(&items, left, sizeof left, TO | FROM | ARGUMENT);
    add_item(&items, (void *)delete_and_reuse, 8, LITERAL | ARGUMENT);
    CHECK(run_region(&call_back_marker, &items, 3) == 0);
    CHECK(left[0] == 5 && *(long *)omp_get_mapped_ptr(right, 0) == 0);
}

static void fork_or_churn(int self)
{
    static atomic_bool done;
    for (int round = 0; self == 0 ? round < 40 : !done; round++) {
        int status = 0;
        if (self != 0) {
            enter_data(one_item(left, sizeof left, TO));
            exit_data(one_item(left, sizeof left, 0));
            continue;
        }
        IN_CHILD (status) {
            enter_data(one_item(left, sizeof left, TO));
            CHECK(*(long *)omp_get_mapped_ptr(&left[WORDS - 1], 0) == 1);
            CHECK(*(long *)omp_get_mapped_ptr(&counter, 0) == 7);
        }
        CHECK(status == 0);
    }
    done = true;
}

CASE(a_child_can_map_what_other_threads_were_mapping)
{
    __tgt_register_lib(read_binary());
    left[WORDS - 1] = 1;
#ifdef __SANITIZE_ADDRESS__
    /* gcc's ASan leaves its malloc locked across a fork, and loading an image calls malloc. */
    CHECK(omp_get_mapped_ptr(&counter, 0));
#endif
    run_threads(3, fork_or_churn);
}
