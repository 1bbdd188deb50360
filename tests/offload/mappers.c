/* User-defined mappers. */
#include "device.h"

struct row {
    int length, *values;
};
#pragma omp declare mapper(struct row row) map(row, row.values[0 : row.length])

struct table {
    int count;
    struct row *rows;
};
#pragma omp declare mapper(struct table table) map(table, table.rows[0 : table.count])

struct cell {
    long skipped, input, between, output;
};
#pragma omp declare mapper(struct cell cell) map(to : cell.input) map(from : cell.output)

/* More components than the 16 bits in which the compiler numbers them. */
CASE(a_deep_copy_of_many_elements)
{
    enum { ROWS = MANY(30000) };
    static int values[ROWS][2];
    static struct row rows[ROWS];
    for (int i = 0; i < ROWS; i++)
        rows[i] = (struct row){i % 9 ? 2 : 0, i % 9 ? values[i * 7 % ROWS] : NULL};
    struct table table = {ROWS, rows};
#pragma omp target map(table)
    for (int i = 0; i < ROWS; i++)
        if (table.rows[i].values)
            table.rows[i].values[1] = i;
    CHECK(table.rows == rows && !is_present(&table) && !is_present(rows));
    for (int i = 0; i < ROWS; i++)
        CHECK(i % 9 ? rows[i].values[1] == i && !is_present(rows[i].values) : !rows[i].values);
}

CASE(a_mapper_of_some_members_leaves_nothing_behind)
{
    struct cell cells[12], *part = cells;
    for (int length = 1; length <= 12; length += 5) {
        for (int i = 0; i < length; i++)
            cells[i] = (struct cell){-1, i + length, -2, 0};
#pragma omp target map(part[0 : length])
        for (int i = 0; i < length; i++)
            part[i].output = 2 * part[i].input++;
        for (int i = 0; i < length; i++) {
            CHECK(cells[i].output == 2L * (i + length) && cells[i].input == i + length);
            CHECK(cells[i].skipped == -1 && cells[i].between == -2 && !is_present(&cells[i].input));
        }
    }
}

CASE(modifiers_reach_the_pointees)
{
    int values[2] = {1, 2};
    struct row row = {2, values};
#pragma omp target enter data map(to : row)
    values[1] = 3;
#pragma omp target enter data map(always, to : row)
    CHECK(ON_DEVICE(values[1]) == 3 && ON_DEVICE(row).values == copy_of(values));
    SET_ON_DEVICE(values[1], 4);
#pragma omp target update from(row)
    CHECK(values[1] == 4 && row.values == values);
#pragma omp target exit data map(delete : row)
    CHECK(!is_present(&row) && !is_present(values));
#pragma omp target data map(ompx_hold, to : row)
    {
#pragma omp target exit data map(delete : row)
        CHECK(is_present(values));
    }
    CHECK(!is_present(values));
}

CASE(a_shared_pointee_counts_once)
{
    int values[4] = {0};
    struct row rows[] = {{2, values + 1}, {4, values}, {4, values}};
#pragma omp target enter data map(to : rows[0 : 3])
    CHECK(ON_DEVICE(rows[0]).values == ON_DEVICE(rows[2]).values + 1);
#pragma omp target exit data map(release : values)
    CHECK(!is_present(values));
}

CASE(a_strided_update_uses_the_mapper)
{
    int values[4] = {0};
    struct row rows[] = {{1, values}, {1, values + 1}, {1, values + 2}, {1, values + 3}};
#pragma omp target data map(to : rows[0 : 4])
    {
        values[0] = values[1] = values[2] = values[3] = 1;
#pragma omp target update to(rows[1 : 2 : 2])
        for (int i = 0; i < 4; i++)
            CHECK(ON_DEVICE(values[i]) == i % 2 &&
                  ON_DEVICE(rows[i]).values == copy_of(values + i));
    }
}
