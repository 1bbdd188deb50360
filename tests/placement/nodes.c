#include "nodes.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <omp.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "support/blocks.h"
#include "support/case.h"
#include "support/process.h"

enum { NODES = 5, PAGE = 4096, BATCH = 1024 };

struct tally {
    size_t total, on[NODES];
};

void move_to_socket(int socket)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)socket * 2, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

int join_socket(void)
{
    CHECK(omp_get_num_threads() == 2);
    move_to_socket(omp_get_thread_num());
    return omp_get_thread_num();
}

size_t bytes_on(unsigned nodes, const void *block, size_t size)
{
    size_t bytes = 0;
    CHECK(block);
    for (const char *at = block, *end = at + size; at < end;) {
        const char *pages[BATCH + 1];
        int found[BATCH];
        size_t count = 0;
        for (; count < BATCH && at < end; at += PAGE - (uintptr_t)at % PAGE)
            pages[count++] = at;
        pages[count] = at < end ? at : end;
        CHECK(syscall(SYS_move_pages, 0, count, pages, NULL, found, 0) == 0);
        for (size_t i = 0; i < count; i++)
            if (found[i] >= 0 && (nodes >> found[i] & 1))
                bytes += (size_t)(pages[i + 1] - pages[i]);
    }
    return bytes;
}

static struct tally count_pages(const char *file, int line, char *block, size_t size)
{
    struct tally tally = {0};
    if (!block)
        fail_at(file, line, "a request for %zu bytes gave NULL", size);
    for (char *at = block; at < block + size;) {
        void *pages[BATCH];
        int nodes[BATCH];
        size_t count = 0;
        for (; count < BATCH && at < block + size; at += PAGE - (uintptr_t)at % PAGE) {
            /* A write that changes nothing. A read would map the shared page of zeros. */
            __atomic_fetch_add(at, (char)opaque_size(0), __ATOMIC_RELAXED);
            pages[count++] = at;
        }
        CHECK(syscall(SYS_move_pages, 0, count, pages, NULL, nodes, 0) == 0);
        for (size_t i = 0; i < count; i++)
            if (nodes[i] >= 0 && nodes[i] < NODES)
                tally.on[nodes[i]]++;
        tally.total += count;
    }
    return tally;
}

static size_t pages_on(unsigned nodes, const struct tally *tally)
{
    size_t pages = 0;
    for (int node = 0; node < NODES; node++)
        pages += nodes >> node & 1 ? tally->on[node] : 0;
    return pages;
}

static void expect_share(const char *file, int line, unsigned nodes, size_t percent, char *block,
                         size_t size)
{
    struct tally tally = count_pages(file, line, block, size);
    if (100 * pages_on(nodes, &tally) < percent * tally.total)
        fail_at(file, line,
                "wanted %zu%% of %zu bytes on the node set %#x; of %zu pages, nodes 0 to 4 hold "
                "%zu, %zu, %zu, %zu and %zu",
                percent, size, nodes, tally.total, tally.on[0], tally.on[1], tally.on[2],
                tally.on[3], tally.on[4]);
}

static unsigned lowest(unsigned nodes)
{
    return nodes & -nodes;
}

void *expect_on_at(const char *file, int line, unsigned nodes, void *block, size_t size)
{
    expect_share(file, line, nodes, 100, block, size);
    return block;
}

void expect_blocked_at(const char *file, int line, unsigned nodes, void *block, size_t size)
{
    size_t part = size / 2 - (size / 8 < 2 * MIB ? size / 8 : 2 * MIB);
    struct tally start = count_pages(file, line, block, 1);
    unsigned first = pages_on(lowest(nodes), &start) ? lowest(nodes) : nodes - lowest(nodes);
    expect_on_at(file, line, nodes, block, size);
    expect_on_at(file, line, first, block, part);
    expect_on_at(file, line, nodes - first, (char *)block + size - part, part);
}

void expect_interleaved_at(const char *file, int line, unsigned nodes, void *block, size_t size)
{
    const unsigned each[] = {lowest(nodes), nodes - lowest(nodes)};
    expect_on_at(file, line, nodes, block, size);
    for (size_t i = 0; i < COUNT(each); i++) {
        expect_share(file, line, each[i], 45, block, size);
        for (size_t quarter = 0; quarter < 4; quarter++)
            expect_share(file, line, each[i], 30, (char *)block + quarter * (size / 4), size / 4);
    }
}

static void *map_on(unsigned node, size_t size)
{
    unsigned long mask = node;
    void *range = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(range != MAP_FAILED);
    CHECK(syscall(SYS_mbind, range, size, MPOL_PREFERRED, &mask, 8 * sizeof mask, 0) == 0);
    return range;
}

void *occupy(unsigned node, size_t size)
{
    return EXPECT_ON(node, map_on(node, size), size);
}

static size_t free_on(unsigned node)
{
    char path[64];
    snprintf(path, sizeof path, "/sys/devices/system/node/node%d/meminfo", __builtin_ctz(node));
    return bytes_listed(path, "MemFree:");
}

/* A page that a pipe refers to stays where it is until the process ends. */
void fragment(unsigned node, size_t spared)
{
    int ends[2];
    size_t size = (free_on(node) - spared) / MIB * MIB;
    char *range = map_on(node, size);
    CHECK(madvise(range, size, MADV_NOHUGEPAGE) == 0 && pipe(ends) == 0);
    CHECK(fcntl(ends[1], F_SETPIPE_SZ, (int)(size / MIB * PAGE)) > 0);
    EXPECT_ON(node, range, size);
    for (size_t at = 0; at < size; at += MIB)
        CHECK(vmsplice(ends[1], &(struct iovec){range + at, PAGE}, 1, 0) == PAGE);
    CHECK(munmap(range, size) == 0);
}
