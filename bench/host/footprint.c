/* The workloads that measure memory. */
#include "calls.h"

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

double mebibytes_of_unused_allocators(const struct job *job)
{
    double before = resident_bytes();
    for (size_t index = 0; index < job->live; index++)
        create_allocator(job);
    return (resident_bytes() - before) / (1024 * 1024);
}
