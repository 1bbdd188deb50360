/* An MPI job in which each rank has a hot and a cold array. With an argument, rank 1 aborts. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "user_time.h"

enum { SIZE = 8 << 20 };

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *volatile cold = memset(malloc(SIZE), 1, SIZE);
    volatile char *hot = calloc(SIZE, 1); /* HOT */
    while (argc == 1 && user_time() < 0.4)
        for (size_t i = 0; i < SIZE; i++)
            hot[i]++;
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Barrier(MPI_COMM_WORLD);
    free(cold);
    free((void *)hot);
    return MPI_Finalize();
}
