/* Two ranks swap arrays of many sizes. Each is freed after its use, so MPI sees the same addresses
 * with other pages behind them. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "abi/loading/require.h"

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 16; round++) {
        int count = 10 << (round % 8 * 5 / 2);
        long *sent = malloc(count * sizeof *sent), *received = calloc(count, sizeof *received);
        long sum = 0, total = 0;
        REQUIRE(sent && received);
        for (int i = 0; i < count; i++)
            sent[i] = (long)i * (round + 1) + rank;
        MPI_Sendrecv(sent, count, MPI_LONG, 1 - rank, 0, received, count, MPI_LONG, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            sum += received[i];
        MPI_Reduce(&sum, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
        if (rank == 0)
            printf("%d values sum to %ld\n", count, total);
        free(sent);
        free(received);
    }
    return MPI_Finalize();
}
