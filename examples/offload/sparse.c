/* Multiplies by a sparse matrix on a device. A mapper makes one clause copy all its rows, and the
 * vectors stay on the device from one product to the next.
 *
 *     clang-22 -O2 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu sparse.c \
 *         $(pkg-config --cflags --libs ompalloc-offload)
 *
 * LIBOMPTARGET_INFO=32 shows every copy. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 2000, PRODUCTS = 50 };

struct entry {
    int column;
    double value;
};

struct row {
    int length;
    struct entry *entries;
};
#pragma omp declare mapper(struct row row) map(row, row.entries[0 : row.length])

/* Each element spreads evenly over itself and its neighbours on a ring, so the sum stays. */
static struct row make_row(int index)
{
    struct row row = {3, malloc(3 * sizeof *row.entries)};
    if (!row.entries)
        abort();
    for (int i = 0; i < row.length; i++)
        row.entries[i] = (struct entry){(index + SIZE + i - 1) % SIZE, 1.0 / 3};
    return row;
}

/* The three pointers are not listed: each is translated to the mapping that it points into. */
static void multiply(const struct row *matrix, const double *in, double *out)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < SIZE; i++) {
        out[i] = 0;
        for (int j = 0; j < matrix[i].length; j++)
            out[i] += matrix[i].entries[j].value * in[matrix[i].entries[j].column];
    }
}

int main(void)
{
    static struct row matrix[SIZE];
    static double vector[SIZE], scratch[SIZE];
    for (int i = 0; i < SIZE; i++)
        matrix[i] = make_row(i);
    vector[SIZE / 2] = 1;

#pragma omp target data map(to : matrix[0 : SIZE]) map(tofrom : vector) map(alloc : scratch)
    for (int product = 0; product < PRODUCTS; product += 2) {
        multiply(matrix, vector, scratch);
        multiply(matrix, scratch, vector);
    }

    double sum = 0;
    for (int i = 0; i < SIZE; i++) {
        sum += vector[i];
        free(matrix[i].entries);
    }
    printf("%d products on device %d of %d: the peak is %.4f and the sum %.4f\n", PRODUCTS,
           omp_get_default_device(), omp_get_num_devices(), vector[SIZE / 2], sum);
    return vector[SIZE / 2] < 0.1 && sum > 0.999 && sum < 1.001 ? EXIT_SUCCESS : EXIT_FAILURE;
}
