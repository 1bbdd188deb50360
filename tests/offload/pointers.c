/* Pointers on the device: attached, translated, and handed back. */
#include "device.h"

struct window {
    int before, *values, after;
};

CASE(an_attached_pointer_keeps_its_value_on_each_side)
{
    int values[32] = {0};
    struct window window = {1, values, 2};
#pragma omp target enter data map(to : window)
#pragma omp target enter data map(to : window.values[8 : 4])
    int *attached = (int *)copy_of(&values[8]) - 8;
    CHECK(ON_DEVICE(window).values == attached);
    window.before = window.after = 7;
#pragma omp target update to(window)
    CHECK(ON_DEVICE(window).values == attached);
#pragma omp target
    window.values[9] = window.before++ + window.after++;
#pragma omp target update from(window)
    CHECK(window.values == values && window.before == 8 && window.after == 8 && values[9] == 0);
#pragma omp target exit data map(from : window.values[8 : 4])
#pragma omp target exit data map(from : window)
    CHECK(window.values == values && values[9] == 14 && !is_present(&window));
}

CASE(a_pointer_is_attached_anew_to_a_new_pointee)
{
    int first[2] = {0}, second[2] = {0};
    struct window window = {0, first, 0};
#pragma omp target data map(window, window.values[0 : 2])
    {
        window.values = second;
#pragma omp target map(window.values[0 : 2])
        window.values[1] = 5;
    }
    CHECK(first[1] == 0 && second[1] == 5 && window.values == second);
}

CASE(rows_attach_in_any_order)
{
    enum { ROWS = 50 };
    int cells[ROWS][4] = {0}, *rows[ROWS];
    for (int i = 0; i < ROWS; i++)
        rows[i] = cells[i];
#pragma omp target data map(rows)
    {
        for (int i = 0; i < ROWS; i++) {
#pragma omp target enter data map(to : rows[i * 7 % ROWS][0 : 2])
        }
#pragma omp target update to(rows)
#pragma omp target
        for (int i = 0; i < ROWS; i++)
            rows[i][1] = i;
    }
    for (int i = 0; i < ROWS; i++)
        CHECK(rows[i] == cells[i] && cells[i][1] == 0 && ON_DEVICE(cells[i][1]) == i);
}

CASE(a_pointer_below_its_section_is_translated)
{
    int *array = calloc(100000, sizeof *array), *alias = array;
#pragma omp target data map(array[90000 : 4])
    {
#pragma omp target
        array[90001] = 3;
        CHECK(array[90001] == 0);
    }
#pragma omp target map(to : array[90000 : 4])
    alias[90001] = array[90001] + 1;
    CHECK(array[90001] == 3);
    free(array);
}

CASE(device_addresses_go_out_and_come_back)
{
    int array[8] = {0}, *inner = &array[3], *null = NULL, *by_pointer, *by_address;
#pragma omp target data map(array)
    {
#pragma omp target data use_device_ptr(inner, null)
        {
            by_pointer = inner;
            CHECK(!null);
        }
#pragma omp target data use_device_addr(array)
        {
            by_address = array;
#pragma omp target has_device_addr(array)
            array[0] = 1;
        }
        CHECK(by_address == copy_of(array) && by_pointer == by_address + 3);
#pragma omp target is_device_ptr(by_pointer)
        by_pointer[1] = 2;
    }
    CHECK(array[0] == 1 && array[4] == 2 && !is_present(array));
#pragma omp target data map(inner[1 : 2]) use_device_ptr(inner)
    CHECK(inner + 1 == copy_of(&array[4]));
    CHECK(!is_present(&array[4]));
}

CASE(firstprivate_data_is_a_copy_outside_the_table)
{
    _Alignas(128) int array[40] = {[39] = 4};
    float fraction = 0.5F;
    char letter = 'a';
    volatile uintptr_t address = 1;
    double sum = 0;
#pragma omp target data map(to : array)
    {
        array[39] = 5;
#pragma omp target firstprivate(array, fraction, letter) map(from : sum, address)
        {
            sum = (double)array[39]++ + fraction + letter;
            address = (uintptr_t)array;
        }
        CHECK(sum == 5.5 + 'a' && array[39] == 5 && ON_DEVICE(array[39]) == 4);
        CHECK(address % 128 == 0);
    }
}

#define TEN(each, tens)                                                                            \
    each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) each(tens##5)            \
        each(tens##6) each(tens##7) each(tens##8) each(tens##9)
#define THIRTY(each) TEN(each, 1) TEN(each, 2) TEN(each, 3)
#define SEVENTY(each) THIRTY(each) TEN(each, 4) TEN(each, 5) TEN(each, 6) TEN(each, 7)
#define DECLARE(number) int variable_##number = number;
#define COUNT_RIGHT(number) right += variable_##number == (number);

CASE(a_region_takes_many_arguments)
{
    SEVENTY(DECLARE)
    int right = 0;
#pragma omp target map(right)
    {
        THIRTY(COUNT_RIGHT)
    }
#pragma omp target map(right)
    {SEVENTY(COUNT_RIGHT)} CHECK(right == 100);
}
