/* When data is copied, and when its mapping ends. */
#include "device.h"

CASE(only_the_first_entry_and_the_last_exit_copy)
{
    int value = 1;
#pragma omp target enter data map(to : value)
    value = 2;
#pragma omp target enter data map(to : value)
#pragma omp target map(tofrom : value)
    value += 10;
#pragma omp target exit data map(from : value)
    CHECK(value == 2 && ON_DEVICE(value) == 11);
#pragma omp target exit data map(from : value)
    CHECK(value == 11 && !is_present(&value));
    value = 3;
#pragma omp target exit data map(from : value)
#pragma omp target update from(value)
    CHECK(value == 3);
}

CASE(always_copies_and_release_and_delete_do_not)
{
    int value = 1;
#pragma omp target enter data map(to : value)
    value = 2;
#pragma omp target enter data map(always, to : value)
#pragma omp target enter data map(alloc : value)
#pragma omp target enter data map(alloc : value)
    CHECK(ON_DEVICE(value) == 2);
    SET_ON_DEVICE(value, 3);
#pragma omp target exit data map(always, from : value)
    CHECK(value == 3 && ON_DEVICE(value) == 3);
    SET_ON_DEVICE(value, 4);
#pragma omp target exit data map(release : value)
    CHECK(is_present(&value));
#pragma omp target exit data map(delete : value)
    CHECK(value == 3 && !is_present(&value));
}

CASE(a_hold_outlasts_delete_and_a_reference_outlasts_a_hold)
{
    int value = 1;
#pragma omp target data map(ompx_hold, tofrom : value)
    {
        SET_ON_DEVICE(value, 2);
#pragma omp target exit data map(from : value)
#pragma omp target exit data map(delete : value)
        CHECK(value == 1 && is_present(&value));
    }
    CHECK(value == 2 && !is_present(&value));
#pragma omp target data map(ompx_hold, tofrom : value)
    {
#pragma omp target enter data map(to : value)
        SET_ON_DEVICE(value, 3);
    }
    CHECK(value == 2);
#pragma omp target exit data map(from : value)
    CHECK(value == 3 && !is_present(&value));
}

CASE(aliases_count_once_and_each_is_copied)
{
    int array[8] = {1, 2, 3, 4, 5, 6, 7, 8}, *inner = array + 2, *whole = array, *same = array;
#pragma omp target map(from : inner[0 : 2]) map(alloc : whole[0 : 8]) map(to : same[0 : 8])
    inner[0] = inner[1] = whole[7] = same[0] + 40;
    CHECK(array[2] == 41 && array[3] == 41 && array[7] == 8 && !is_present(array));
#pragma omp target enter data map(to : inner[0 : 2], whole[0 : 8])
#pragma omp target exit data map(release : array)
    CHECK(!is_present(array));
}

CASE(an_implicit_map_takes_the_part_that_is_present)
{
    int array[16] = {[9] = 5};
#pragma omp target data map(array[8 : 4])
    {
#pragma omp target
        array[9]++;
        CHECK(array[9] == 5 && !is_present(array) && !is_present(&array[12]));
    }
    CHECK(array[9] == 6 && !is_present(&array[9]));
}

CASE(an_empty_section_finds_a_mapping_and_makes_none)
{
    int array[4] = {0}, *pointer = array;
    uintptr_t seen = 0;
#pragma omp target map(pointer[0 : 0]) map(from : seen)
    seen = (uintptr_t)pointer;
    CHECK(seen == (uintptr_t)array && !is_present(array));
#pragma omp target enter data map(to : pointer[0 : 4])
#pragma omp target exit data map(delete : pointer[0 : 0])
    CHECK(!is_present(array));
}

CASE(members_share_a_mapping_and_move_apart)
{
    struct {
        int before, in;
        double both;
        int between, out, after;
    } record = {1, 2, 3, 4, 5, 6};
#pragma omp target data map(to : record.in) map(tofrom : record.both) map(from : record.out)
    {
        CHECK(!is_present(&record.before) && !is_present(&record.after));
        CHECK((uintptr_t)copy_of(&record.both) % _Alignof(double) == 0);
        SET_ON_DEVICE(record.between, -1);
#pragma omp target map(record.in, record.both, record.out)
        record.out = (int)(record.both *= record.in++);
        CHECK(record.out == 5);
    }
    CHECK(record.in == 2 && record.both == 6 && record.between == 4 && record.out == 6);
    CHECK(!is_present(&record.in) && !is_present(&record.out));
}

CASE(members_that_entered_apart_may_leave_together)
{
    struct {
        int first, between, last;
    } record = {1, 2, 3};
#pragma omp target enter data map(to : record.first)
#pragma omp target enter data map(to : record.last)
    SET_ON_DEVICE(record.first, 9);
    SET_ON_DEVICE(record.last, 9);
#pragma omp target exit data map(from : record.first, record.last)
    CHECK(record.first == 9 && record.last == 9 && !is_present(&record.last));
}

CASE(device_copies_keep_their_alignment)
{
    static _Alignas(4096) char small[3];
    static _Alignas(65536) char large[65536];
    // NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the gap is the subject
    static struct {
        char unmapped, first;
        _Alignas(256) char aligned;
    } records[20];
#pragma omp target data map(to : small, large)
    CHECK((uintptr_t)copy_of(small) % 4096 == 0 && (uintptr_t)copy_of(large) % 65536 == 0);
    for (size_t i = 0; i < COUNT(records); i++) {
        __typeof__(*records) *record = &records[i];
#pragma omp target enter data map(to : record->first, record->aligned)
        CHECK((uintptr_t)copy_of(&record->aligned) % 256 == 0);
    }
}

CASE(types_keep_their_alignment_among_many_mappings)
{
    static struct {
        _Alignas(512) char bytes[512];
    } tiles[40000];
    for (size_t i = 0; i < COUNT(tiles); i++) {
        __typeof__(*tiles) *tile = &tiles[i];
#pragma omp target enter data map(alloc : tile[0 : 1])
        CHECK((uintptr_t)copy_of(tile) % 512 == 0);
    }
}
