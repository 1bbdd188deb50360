/* The workloads that measure memory. */
#include "draws.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *map_array(size_t count, size_t size)
{
    void *array = mmap(NULL, count * size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (array == MAP_FAILED)
        fail("no memory for the worker's own arrays");
    return array;
}

/* Without stdio, whose buffer would come from the heap under test. */
size_t read_kibibytes(const char *path, const char *key)
{
    char text[8192] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, text, sizeof text - 1) <= 0)
        unavailable("cannot read /proc");
    close(file);
    const char *line = strstr(text, key);
    if (!line)
        unavailable("/proc does not give the figure");
    return strtoul(line + strlen(key), NULL, 10);
}

/* smaps_rollup counts the pages; the figure in status is an estimate. */
static double resident_bytes(void)
{
    return (double)read_kibibytes("/proc/self/smaps_rollup", "Rss:") * 1024;
}

double bytes_per_block(const struct job *job)
{
    double before = resident_bytes();
    /* The blocks stay live to the end. NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
    for (size_t index = 0; index < job->live; index++)
        memset(allocate(job->interface, job->handle, job->smallest), 1, job->smallest);
    return (resident_bytes() - before) / (double)job->live;
}

/* A long job's phases. Each fills 200 MiB with blocks eight times the size of the last one's, and
 * frees them again, but for one in a hundred. */
double mebibytes_after_phases(const struct job *job)
{
    enum { PHASE_BYTES = 200 << 20, GROWTH = 8, ONE_IN = 100 };
    char **blocks = map_array(PHASE_BYTES / job->smallest + 1, sizeof *blocks);
    double before = resident_bytes();
    struct loop loop = {.handle = job->handle, .random = 1};
    for (loop.smallest = job->smallest; loop.smallest <= job->largest; loop.smallest *= GROWTH) {
        loop.size_count = loop.smallest;
        size_t count = 0;
        for (size_t filled = 0, size; filled < PHASE_BYTES; filled += size) {
            size = draw_size(&loop);
            blocks[count++] = memset(allocate(job->interface, job->handle, size), 1, size);
        }
        for (size_t index = 0; index < count; index++)
            if (draw(&loop, ONE_IN) != 0)
                release(job->interface, job->handle, blocks[index]);
    }
    return (resident_bytes() - before) / (1024 * 1024);
}

double mebibytes_of_unused_allocators(const struct job *job)
{
    double before = resident_bytes();
    for (size_t index = 0; index < job->live; index++)
        create_allocator(job);
    return (resident_bytes() - before) / (1024 * 1024);
}
