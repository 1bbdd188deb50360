/* For the tiered machine of tests/placement/vm: programs that say whether their pages lie as a plan
 * should put them. "claims MIB" is for one socket, and "spread" for four threads on two. With a
 * further argument, the program fails unless they do. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "user_time.h"

#define MIB ((size_t)1 << 20)
enum { STEP = 64 << 10, FIRST_HBM_NODE = 2, ROWS = 4096, ROW = 1024 };

static long grid[4 * MIB / sizeof(long)];

static int node_of(const void *address)
{
    int node = -1;
    syscall(SYS_move_pages, 0, 1, &address, NULL, &node, 0);
    return node;
}

static int percent_on(int node, const void *start, size_t size)
{
    size_t found = 0;
    for (size_t at = 0; at < size; at += STEP)
        found += node_of((const char *)start + at) == node;
    return (int)(100 * found / (size / STEP));
}

static __attribute__((noinline)) long *new_field(size_t size)
{
    long *field = malloc(size);
    if (!field)
        abort();
    for (size_t i = 0; i < size / sizeof *field; i += 512)
        field[i] = (long)i;
    return field;
}

static __attribute__((noinline)) void sweep(const volatile long *cells, size_t size, int times)
{
    for (; times > 0; times--)
        for (size_t i = 0; i < size / sizeof *cells; i++)
            (void)cells[i];
}

static int is_intact(const long *field, size_t size)
{
    for (size_t i = 0; i < size / sizeof *field; i += 512)
        if (field[i] != (long)i)
            return 0;
    return 1;
}

/* The coldest comes first, and the hottest last. Only a large input overflows HBM. */
static int claims(size_t size, int judges)
{
    static long *rows[ROWS];
    for (int i = 0; i < ROWS; i++)
        rows[i] = new_field(ROW);
    int rows_were_in_hbm = node_of(rows[0]) == FIRST_HBM_NODE;
    long *warm = new_field(size);
    long *hot = new_field(size);
    memset(grid, 1, sizeof grid);
    while (!judges && user_time() < 3) {
        for (int i = 0; i < ROWS; i++)
            sweep(rows[i], ROW, 1);
        sweep(warm, size, 4);
        sweep(hot, size, 12);
        sweep(grid, sizeof grid, 12);
    }
    int of_hot = percent_on(FIRST_HBM_NODE, hot, size),
        of_warm = percent_on(FIRST_HBM_NODE, warm, size);
    int of_grid = percent_on(FIRST_HBM_NODE, grid, sizeof grid);
    printf("in HBM: grid %d%%, hot %d%%, warm %d%%; rows on node %d\n", of_grid, of_hot, of_warm,
           node_of(rows[0]));
    int holds = of_grid >= 95 && of_hot >= 95 && of_warm >= 15 && rows_were_in_hbm &&
                node_of(rows[0]) == 0 && is_intact(warm, size) && is_intact(hot, size);
    free(warm);
    free(hot);
    return holds;
}

/* The array that is judged is too large for HBM, and what is left over must be near too. */
static int spread(int judges)
{
    size_t part = (judges ? 72 : 4) * MIB;
    char *array = (char *)new_field(4 * part);
    int near = 0;
#pragma omp parallel num_threads(4) reduction(+ : near)
    {
        const char *own = array + omp_get_thread_num() * part;
        int socket = omp_get_thread_num() / 2;
        while (!judges && user_time() < 1)
            sweep((const long *)own, part, 1);
        near += percent_on(socket, own, part) + percent_on(FIRST_HBM_NODE + socket, own, part);
    }
    printf("%d%% of the pages are on their thread's socket\n", near / 4);
    free(array);
    return near / 4 >= 95;
}

int main(int argc, char **argv)
{
    int judges = argc > 1 && strcmp(argv[argc - 1], "judge") == 0;
    int holds = argc > 2 && strcmp(argv[1], "claims") == 0
                    ? claims(strtoul(argv[2], NULL, 10) * MIB, judges)
                    : spread(judges);
    return judges && !holds;
}
