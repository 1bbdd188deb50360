/* Asks for each kind of memory from socket 1 of the test VM, touches it from socket 0, and prints
 * where the kernel says that the pages are. It uses only omp.h, so it runs on any runtime.
 *
 * With the argument "malloc" it calls that, and makes only the request that a second one names. */
#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, MIB = 1 << 20, NODES = 5, SOCKET_0_CPU = 0, SOCKET_1_CPU = 2 };

struct request {
    const char *name;
    omp_memspace_handle_t space;
    size_t size;
    omp_alloctrait_t trait; /* beside the fallback, if it has a key */
    bool may_miss;          /* default_mem_fb, and not null_fb */
};

static const struct request requests[] = {
    {"prefer high_bw", omp_high_bw_mem_space, 32 * MIB, {0}, true},
    {"prefer 300 MiB", omp_high_bw_mem_space, 300 * MIB, {0}, true},
    {"prefer large_cap", omp_large_cap_mem_space, 32 * MIB, {0}, true},
    {"high_bw, 32 MiB", omp_high_bw_mem_space, 32 * MIB, {0}, false},
    {"high_bw, 64 B", omp_high_bw_mem_space, 64, {0}, false},
    {"high_bw, 200 MiB", omp_high_bw_mem_space, 200 * MIB, {0}, false},
    {"high_bw, pinned", omp_high_bw_mem_space, 4 * MIB, {omp_atk_pinned, omp_atv_true}, false},
    {"large_cap", omp_large_cap_mem_space, 32 * MIB, {0}, false},
    {"low_lat", omp_low_lat_mem_space, 32 * MIB, {0}, false},
    {"nearest", omp_default_mem_space, 32 * MIB, {omp_atk_partition, omp_atv_nearest}, false},
    {"blocked", omp_default_mem_space, 32 * MIB, {omp_atk_partition, omp_atv_blocked}, false},
    {"interleaved",
     omp_default_mem_space,
     32 * MIB,
     {omp_atk_partition, omp_atv_interleaved},
     false},
};

static void move_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        abort();
}

static void print_nodes(char *block, size_t size)
{
    size_t pages[NODES] = {0}, total = 0;
    for (char *at = block; at < block + size; at += PAGE, total++) {
        int node = -1;
        *at = 1;
        if (syscall(SYS_move_pages, 0, 1, &at, NULL, &node, 0) != 0 || node < 0 || node >= NODES)
            abort();
        pages[node]++;
    }
    for (int node = 0; node < NODES; node++)
        if (200 * pages[node] >= total)
            printf(" %.0f%% on %d", 100.0 * (double)pages[node] / (double)total, node);
}

static void survey(const struct request *request, bool uses_malloc)
{
    omp_alloctrait_t traits[] = {
        {omp_atk_fallback, request->may_miss ? omp_atv_default_mem_fb : omp_atv_null_fb},
        request->trait};
    /* Lets the runtime start while it can still see every CPU. */
    (void)omp_get_max_threads();
    move_to(SOCKET_1_CPU);
    omp_allocator_handle_t allocator =
        uses_malloc ? 0 : omp_init_allocator(request->space, request->trait.key ? 2 : 1, traits);
    char *block = uses_malloc ? malloc(request->size)
                  : allocator ? omp_alloc(request->size, allocator)
                              : NULL;
    if (!block) {
        printf(allocator ? " NULL" : " no allocator");
        return;
    }
    move_to(SOCKET_0_CPU);
    print_nodes(block, request->size);
    /* The kernel refuses this advice for locked pages. */
    if (request->trait.key == omp_atk_pinned)
        printf(madvise(block + PAGE - (size_t)block % PAGE, PAGE, MADV_DONTNEED) != 0
                   ? ", locked"
                   : ", not locked");
}

int main(int argc, char **argv)
{
    bool uses_malloc = argc == 3 && strcmp(argv[1], "malloc") == 0;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        if (uses_malloc && strcmp(argv[2], requests[i].name) != 0)
            continue;
        printf("%-18s", requests[i].name);
        int status;
        if (fork() == 0) {
            survey(&requests[i], uses_malloc);
            _exit(0);
        }
        puts(wait(&status) > 0 && status == 0 ? "" : " killed");
    }
    return 0;
}
