/* Wrong maps, and right ones that look like them. The argument names the function to run.
 *
 * A comment on a directive names its function, and then has the words in which --check must blame
 * that line. It must say nothing of a function that no comment names. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 3000 };

static double *field;
static volatile double sink;
static volatile int last = N - 1, half = N / 2;

struct grid {
    long size;
    double *cells;
};

int factor = 1;
#pragma omp declare target to(factor)

static double total(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* clang-format off */

/* ---- Wrong ---- */

static void change_not_sent(void)
{
    double sum = 0;
#pragma omp target data map(to : field[0 : N])
    {
        field[last] = 5;
#pragma omp target teams distribute parallel for reduction(+ : sum) /* change_not_sent: region reads field.*host has changed.*update to(field */
        for (int i = 0; i < N; i++)
            sum += field[i];
    }
    sink = sum;
}

static void global_not_sent(void)
{
    int seen = 0;
    factor = 3;
#pragma omp target map(from : seen) /* global_not_sent: region reads factor.*host has changed */
    seen = factor;
    sink = seen;
}

static void result_dropped(void)
{
#pragma omp target map(to : field[0 : N]) /* result_dropped: host reads field.*dropped.*map(tofrom: field */
    field[last] = 5;
    sink = total(field, N);
}

static void local_result_dropped(void)
{
    int counts[4] = {0};
#pragma omp target map(to : counts) /* local_result_dropped: host reads counts at byte 8 of 16 */
    counts[2] = 5;
    sink = counts[2];
}

static void result_read_by_a_team(void)
{
    double sum = 0;
#pragma omp target map(to : field[0 : N]) /* result_read_by_a_team: host reads field */
    field[last] = 5;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (int i = 0; i < N; i++)
        sum += field[i];
    sink = sum;
}

static void result_written_to_a_file(void)
{
    FILE *file = fopen("/dev/null", "w");
#pragma omp target map(to : field[0 : N]) /* result_written_to_a_file: host reads field */
    field[half] = 5;
    sink = (double)write(fileno(file), field, N * sizeof *field);
    (void)fclose(file);
}

static void result_not_fetched(void)
{
#pragma omp target data map(field[0 : N])
    {
#pragma omp target /* result_not_fetched: host reads field.*nothing has fetched.*update from(field */
        field[half] = 5;
        sink = field[half];
    }
}

static void result_lost_between_regions(void)
{
    double seen = 0;
#pragma omp target map(to : field[0 : N]) /* result_lost_between_regions: later region reads field.*dropped */
    field[7] = 5;
#pragma omp target map(to : field[0 : N]) map(from : seen)
    seen = field[7];
    sink = seen;
}

static void never_sent(void)
{
#pragma omp target map(from : field[0 : N]) /* never_sent: region reads field.*never written.*map(to: field */
    for (int i = 0; i < N; i++)
        field[i] += 1;
}

static void never_sent_to_a_task(void)
{
    double seen[4];
    for (int i = 0; i < 4; i++) {
#pragma omp target nowait depend(inout : sink) map(alloc : field[0 : N]) map(from : seen[i : 1]) /* never_sent_to_a_task: region reads field.*never written */
        seen[i] = field[i] > 0;
    }
#pragma omp taskwait
}

static void good_data_overwritten(void)
{
#pragma omp target map(from : field[0 : N]) /* good_data_overwritten: host reads field.*overwritten */
    field[0] = 5;
    sink = field[last];
}

static void pointer_not_mapped(void)
{
    double *cells = field;
#pragma omp target teams distribute parallel for /* pointer_not_mapped: host memory through cells.*map(cells\[0:n\]) */
    for (int i = 0; i < N; i++)
        cells[i] = 5;
}

static void member_not_mapped(void)
{
    struct grid grid = {N, field};
#pragma omp target map(to : grid) /* member_not_mapped: host memory through the pointer at byte 8 of grid */
    grid.cells[grid.size - 1] = 5;
}

static void rows_not_mapped(void)
{
    double *rows[2] = {field, field + half}, seen = 0;
#pragma omp target enter data map(to : rows)
#pragma omp target map(from : seen) /* rows_not_mapped: host memory through the pointer at byte 8 of rows */
    seen = rows[1][3];
    sink = seen;
}

static void section_too_short(void)
{
    int count = N;
#pragma omp target map(field[0 : half]) /* section_too_short: region goes outside field.*widen */
    for (int i = 0; i < count; i++)
        field[i] = 5;
}

/* clang-format on */

/* ---- Right ---- */

static void scratch_array(void)
{
    double sum = 0;
#pragma omp target map(alloc : field[0 : N]) map(from : sum)
    {
        for (int i = 0; i < N; i++)
            field[i] = i;
        sum = total(field, N);
    }
    sink = sum;
}

static void input_used_as_scratch(void)
{
    double sum = 0;
    for (int round = 0; round < 3; round++) {
#pragma omp target map(to : field[0 : N]) map(sum)
        sum += field[1] *= 2;
    }
    /* A rehearsal cannot see past this. */
    sink = sum + (double)read(-1, NULL, 0);
}

static void partial_updates(void)
{
#pragma omp target data map(field[0 : N])
    for (int step = 0; step < 4; step++) {
        field[0] = step + 10;
#pragma omp target update to(field[0 : 1])
#pragma omp target teams distribute parallel for
        for (int i = 1; i < N; i++)
            field[i] += field[0];
#pragma omp target update from(field[last : 1])
        sink = field[last] + field[0];
    }
    sink = total(field, N);
}

static void each_side_keeps_to_its_half(void)
{
    int count = half;
#pragma omp target data map(to : field[0 : N])
    {
        field[count] = 7;
#pragma omp target
        field[count - 1] += 1;
        sink = field[count];
    }
}

static void pointer_only_compared(void)
{
    double *begin = field, *end = field + N;
    struct grid grid = {N, field};
    long length = 0;
#pragma omp target map(to : grid) map(from : length)
    length = grid.cells == begin && begin ? end - begin : 0;
    sink = (double)length;
}

static void deep_copy(void)
{
    struct grid grid = {N, field};
#pragma omp target map(grid, grid.cells[0 : N])
    grid.cells[grid.size - 1] = 5;
    sink = grid.cells[last];
}

static void pointer_attached_by_hand(void)
{
    struct grid grid = {N, field};
#pragma omp target data map(to : grid) map(field[0 : N])
    {
#pragma omp target
        grid.cells = field;
        sink = grid.cells == field;
    }
}

static void device_memory_by_its_address(void)
{
    double *block = omp_target_alloc(N * sizeof *block, 0);
#pragma omp target is_device_ptr(block)
    block[1] = 5;
#pragma omp target data map(alloc : field[0 : N])
    {
        omp_target_memcpy(omp_get_mapped_ptr(field, 0), block, 8, 0, 8, 0, 0);
#pragma omp target is_device_ptr(block)
        block[0] = field[0];
    }
    omp_target_free(block, 0);
}

static void memory_that_a_region_allocates(void)
{
    int *block = NULL;
#pragma omp target map(block)
    block = malloc(sizeof *block);
#pragma omp target is_device_ptr(block)
    {
        *(volatile int *)block = 5;
        free(block);
    }
}

static void one_array_serves_two_devices(void)
{
    for (int device = 0; device < 2; device++) {
        field[0] = device + 10;
#pragma omp target enter data map(to : field[0 : N]) device(device)
    }
    for (int device = 0; device < 2; device++) {
#pragma omp target device(device)
        field[0] *= 3;
    }
    for (int device = 0; device < 2; device++) {
#pragma omp target exit data map(from : field[0 : N]) device(device)
        sink = field[0];
    }
}

static void output_partly_written_and_read(void)
{
    double *output = calloc(N, sizeof *output);
#pragma omp target map(from : output[0 : N])
    output[0] = 5;
    sink = output[0];
    free(output);
}

static void dropped_array_is_filled_anew(void)
{
#pragma omp target map(to : field[0 : N])
    for (int i = 0; i < N; i++)
        field[i] = 5;
    memset(field, 0, N * sizeof *field);
    sink = total(field, N);
}

static void structs_with_padding(void)
{
    struct padded {
        char tag;
        double value;
    } made[8], copy;
#pragma omp target map(from : made)
    for (int i = 0; i < 8; i++)
        made[i].tag = 1, made[i].value = i;
    copy = made[last % 8];
    sink = copy.value + copy.tag;
}

static void threads_with_their_own_parts(void)
{
#pragma omp parallel for num_threads(4)
    for (int part = 0; part < 12; part++) {
        double *own = field + part * (N / 12);
#pragma omp target map(own[0 : N / 12])
        own[part] += 1;
    }
    sink = total(field, N);
}

/* What follows the region is rehearsed, and must happen only once all the same. */
static void rehearsals_leave_no_trace(void)
{
    int ends[2], status;
    char bytes[8];
    if (pipe(ends) != 0)
        abort();
#pragma omp target map(to : field[0 : N])
    field[0] = 5;
    if (write(ends[1], "x", 1) != 1 || read(ends[0], bytes, sizeof bytes) != 1 ||
        wait(&status) != -1)
        abort();
}

#define ROW(function) {#function, function}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } rows[] = {
        ROW(change_not_sent),
        ROW(global_not_sent),
        ROW(result_dropped),
        ROW(local_result_dropped),
        ROW(result_read_by_a_team),
        ROW(result_written_to_a_file),
        ROW(result_not_fetched),
        ROW(result_lost_between_regions),
        ROW(never_sent),
        ROW(never_sent_to_a_task),
        ROW(good_data_overwritten),
        ROW(pointer_not_mapped),
        ROW(member_not_mapped),
        ROW(rows_not_mapped),
        ROW(section_too_short),
        ROW(scratch_array),
        ROW(input_used_as_scratch),
        ROW(partial_updates),
        ROW(each_side_keeps_to_its_half),
        ROW(pointer_only_compared),
        ROW(deep_copy),
        ROW(one_array_serves_two_devices),
        ROW(memory_that_a_region_allocates),
        ROW(pointer_attached_by_hand),
        ROW(device_memory_by_its_address),
        ROW(output_partly_written_and_read),
        ROW(dropped_array_is_filled_anew),
        ROW(structs_with_padding),
        ROW(threads_with_their_own_parts),
        ROW(rehearsals_leave_no_trace),
    };
    field = malloc(N * sizeof *field);
    for (int i = 0; i < N; i++)
        field[i] = i + 1;
    for (size_t i = 0; count == 2 && i < sizeof rows / sizeof *rows; i++) {
        if (strcmp(arguments[1], rows[i].name) == 0) {
            rows[i].run();
            free(field);
            return 0;
        }
    }
    return 2;
}
