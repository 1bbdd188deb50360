/* `target update` of sections that are not contiguous. */
#include "device.h"

enum { ROWS = 6, COLUMNS = 8 };

static int grid[ROWS][COLUMNS];

static bool is_among(int index, int first, int count, int step)
{
    return index >= first && (index - first) % step == 0 && (index - first) / step < count;
}

/* The device has ones, and the host zeros. */
static int *prepare(void)
{
#pragma omp target enter data map(alloc : grid)
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        SET_ON_DEVICE(grid[i / COLUMNS][i % COLUMNS], 1);
        grid[i / COLUMNS][i % COLUMNS] = 0;
    }
    return grid[0];
}

#define EXPECT_MOVED(condition)                                                                    \
    for (int i = 0, row = 0, column = 0; i < ROWS * COLUMNS;                                       \
         i++, row = i / COLUMNS, column = i % COLUMNS)                                             \
        CHECK(grid[row][column] == (condition));                                                   \
    prepare()

CASE(one_dimension)
{
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): the directives read it
    int *flat = prepare();
#pragma omp target update from(flat[2 : 5 : 3])
    EXPECT_MOVED(is_among(i, 2, 5, 3));
    for (int count = 0; count < 4; count++) {
#pragma omp target update from(flat[7 : count : 4])
        EXPECT_MOVED(is_among(i, 7, count, 4));
    }
#pragma omp target update to(flat[1 : 3 : 20])
#pragma omp target update from(grid)
    EXPECT_MOVED(!is_among(i, 1, 3, 20));
}

CASE(two_dimensions)
{
    int count = 3;
    prepare();
#pragma omp target update from(grid[1 : 3][2 : 4])
    EXPECT_MOVED(is_among(row, 1, 3, 1) && is_among(column, 2, 4, 1));
#pragma omp target update from(grid[0 : 3 : 2][1 : count : 3])
    EXPECT_MOVED(is_among(row, 0, 3, 2) && is_among(column, 1, 3, 3));
#pragma omp target update from(grid[2 : count][5])
    EXPECT_MOVED(is_among(row, 2, 3, 1) && column == 5);
#pragma omp target update from(grid[1 : 2 : 3])
    EXPECT_MOVED(is_among(row, 1, 2, 3));
}

static struct {
    int before, array[12], after;
} record;

CASE(a_member)
{
#pragma omp target enter data map(to : record)
    memset(&record, 1, sizeof record);
#pragma omp target update from(record.array[1 : 3 : 4], record.after)
    for (int i = 0; i < 12; i++)
        CHECK((record.array[i] == 0) == is_among(i, 1, 3, 4));
    CHECK(record.before != 0 && record.after == 0);
}

enum { TWO = 2 };

CASE(a_start_and_a_step_in_an_outer_dimension)
{
    prepare();
#pragma omp target update from(grid[1 : 2 : 3][2])
    EXPECT_MOVED(is_among(row, 1, 2, 3) && column == 2);
#pragma omp target update from(grid[1 : 3 : (2U)][1 : 2 : TWO])
    EXPECT_MOVED(is_among(row, 1, 3, 2) && is_among(column, 1, 2, 2));
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): the directive reads it
    int (*planes)[3][4] = (int (*)[3][4])grid;
#pragma omp target update from(planes[1 : 2 : 2][1 : 1 : 2][1 : 2 : 2])
    EXPECT_MOVED(is_among(i / 12, 1, 2, 2) && i / 4 % 3 == 1 && is_among(i % 4, 1, 2, 2));
}

/* Misread, it would still lie within the mapping. */
static void named_step_in_an_outer_dimension(void)
{
#pragma omp target update from(grid[1 : 2 : TWO][2])
}

static void variable_step(int step)
{
#pragma omp target update from(grid[1 : 2 : step])
}

static void step_that_starts_with_a_number(int step)
{
#pragma omp target update from(grid[1 : 2 : 2 * step])
}

CASE(what_only_looks_like_such_a_step_is_not_refused)
{
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): the directives read it
    int one = 1, *flat = prepare();
#pragma omp target update from(flat[one > 0 ? 3 : 4 : 2])
    EXPECT_MOVED(is_among(i, 3, 2, 1));
#pragma omp target update from(flat[3 : 1 : one])
    EXPECT_MOVED(i == 3);
#pragma omp target update from(grid[1 : 2 : 1][2])
    EXPECT_MOVED(is_among(row, 1, 2, 1) && column == 2);
#pragma omp target update from(flat[3 : 2 : (3 - 2)])
    EXPECT_MOVED(is_among(i, 3, 2, 1));
    int (*rows)[COLUMNS] = grid + 1;
#pragma omp target update from(rows[0 : 2 : 2][2])
    EXPECT_MOVED(is_among(row, 1, 2, 2) && column == 2);
}

static void member_above_another(void)
{
#pragma omp target update from(record.before, record.array[1 : 3 : 4])
}

CASE(what_the_compiler_leaves_out_is_refused)
{
    prepare();
    EXPECT_REFUSAL(named_step_in_an_outer_dimension(), "both a start and a step");
    EXPECT_REFUSAL(step_that_starts_with_a_number(1), "not a constant");
    EXPECT_REFUSAL(variable_step(2), "not a constant");
    EXPECT_REFUSAL(member_above_another(), "a directive of its own");
}
