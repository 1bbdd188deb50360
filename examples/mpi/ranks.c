/* Each rank takes an array from the high-bandwidth memory nearest its own CPUs, passes it round a
 * ring, and says where it lies.
 *
 *     mpicc ranks.c $(pkg-config --cflags --libs ompalloc) -o ranks
 *     mpirun -n 2 -bind-to socket ./ranks */
#include <mpi.h>
#include <ompalloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20, MOST_NODES = 1024 };

static int main_node(const void *block)
{
    size_t bytes[MOST_NODES];
    if (oa_block_nodes(block, MOST_NODES, bytes) != OA_OK)
        return -1;
    int most = 0;
    for (int node = 1; node < MOST_NODES; node++)
        most = bytes[node] > bytes[most] ? node : most;
    return most;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int *cells = oa_alloc(COUNT * sizeof *cells, oa_high_bw_mem_alloc);
    if (!cells)
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    for (int i = 0; i < COUNT; i++)
        cells[i] = rank;

    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    MPI_Sendrecv_replace(cells, COUNT, MPI_INT, next, 0, previous, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    int sender = cells[COUNT - 1];
    printf("rank %d has the cells of rank %d on node %d\n", rank, sender, main_node(cells));

    oa_free(cells);
    MPI_Finalize();
    return sender == previous ? EXIT_SUCCESS : EXIT_FAILURE;
}
