#include "machine/room.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/bits.h"
#include "machine/cgroup.h"
#include "machine/numa.h"
#include "machine/system.h"

/* The atomic operations here are all relaxed: the numbers are estimates, and guard no data. */

static size_t less(size_t amount, size_t taken)
{
    return amount - oa_min(amount, taken);
}

static bool take(atomic_size_t *allowance, size_t amount)
{
    size_t left = atomic_load_explicit(allowance, memory_order_relaxed);
    while (left >= amount &&
           !atomic_compare_exchange_weak_explicit(allowance, &left, left - amount,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
    return left >= amount;
}

/* ---- Nodes ---- */

bool oa_node_memory(int node, struct oa_node_memory *memory)
{
    char path[64], text[2048];
    (void)snprintf(path, sizeof path, "/sys/devices/system/node/node%d/meminfo", node);
    if (!oa_read_file(path, text, sizeof text))
        return false;
    *memory =
        (struct oa_node_memory){.total = oa_number_after(text, "MemTotal:") * OA_KIB,
                                .free = oa_number_after(text, "MemFree:") * OA_KIB,
                                .idle_cache = oa_number_after(text, "Inactive(file):") * OA_KIB,
                                .other_cache = (oa_number_after(text, " Active(file):") +
                                                oa_number_after(text, "SReclaimable:")) *
                                               OA_KIB};
    return true;
}

/* The free pages of each node that no program gets. Below a zone's high watermark kswapd is at
 * work, and a low zone also keeps pages for those who can use no other. */
static atomic_uint kept_pages[OA_MAX_NODES];

struct zone_reader {
    size_t node, node_pages, high, managed;
};

static void read_zone_line(const char *line, void *context)
{
    struct zone_reader *reader = context;
    line += strspn(line, " ");
    if (strncmp(line, "Node ", 5) == 0) {
        size_t node = oa_number_after(line, "Node ");
        *reader = (struct zone_reader){node, node == reader->node ? reader->node_pages : 0, 0, 0};
    } else if (strncmp(line, "high ", 5) == 0) {
        reader->high = oa_number_after(line, "high ");
    } else if (strncmp(line, "managed ", 8) == 0) {
        reader->managed = oa_number_after(line, "managed ");
    } else if (strncmp(line, "protection: ", 12) == 0 && reader->node < OA_MAX_NODES) {
        size_t protection = oa_number_after(strrchr(line, ' '), " ");
        reader->node_pages += oa_min(reader->managed, reader->high + protection);
        atomic_store_explicit(&kept_pages[reader->node], (unsigned)reader->node_pages,
                              memory_order_relaxed);
    }
}

static size_t kept_on(int node)
{
    static atomic_bool is_read;
    if (!atomic_load_explicit(&is_read, memory_order_relaxed))
        atomic_store_explicit(
            &is_read, oa_read_lines("/proc/zoneinfo", read_zone_line, &(struct zone_reader){0}),
            memory_order_relaxed);
    return atomic_load_explicit(&kept_pages[node], memory_order_relaxed) * oa_page_size();
}

bool oa_kernel_evicts(void)
{
    struct sysinfo machine;
    char demotes[8];
    return (sysinfo(&machine) == 0 && machine.totalswap > 0) ||
           (oa_read_file("/sys/kernel/mm/numa/demotion_enabled", demotes, sizeof demotes) &&
            demotes[0] == 't');
}

size_t oa_nodes_room(const struct oa_nodes *nodes, size_t enough)
{
    size_t room = 0, with_all_cache = 0;
    OA_NODES_EACH (node, nodes) {
        struct oa_node_memory memory;
        if (!oa_node_memory(node, &memory))
            return SIZE_MAX;
        /* A kernel that can evict keeps to the idle cache only while there is plenty of it. */
        room += less(memory.free + memory.idle_cache - memory.idle_cache / 8, kept_on(node));
        with_all_cache += less(memory.free + memory.idle_cache + memory.other_cache, kept_on(node));
        if (room >= enough)
            return room;
    }
    return with_all_cache == room || oa_kernel_evicts() ? room : with_all_cache;
}

/* ---- Huge pages ---- */

struct fragment_reader {
    const struct oa_nodes *nodes;
    size_t size;
    int node;
    size_t in_fragments, in_huge_pages; /* of that node's free bytes */
    bool may_stray;
};

/* Fragments that the kernel keeps free anyway cost nothing. Others matter only once the huge pages
 * are gone, and the margin is for blocks that are still untouched, and for other processes. */
static void judge_node(struct fragment_reader *reader)
{
    if (reader->node < OA_MAX_NODES &&
        (oa_nodes_count(reader->nodes) == 0 || oa_nodes_has(reader->nodes, reader->node)))
        reader->may_stray |= reader->in_fragments > kept_on(reader->node) &&
                             reader->in_huge_pages < 2 * reader->size + 4 * reader->in_fragments;
    reader->in_fragments = reader->in_huge_pages = 0;
}

/* After its name, a zone has the number of its free runs of 1, 2, 4 and more pages. */
static void read_free_runs(const char *line, void *context)
{
    struct fragment_reader *reader = context;
    int node = (int)oa_number_after(line, "Node ");
    const char *at = strstr(line, "zone ");
    if (!at)
        return;
    if (node != reader->node)
        judge_node(reader);
    reader->node = node;
    at += strlen("zone ");
    at += strspn(at, " ");
    at += strcspn(at, " ");
    char *end;
    for (size_t run = oa_page_size(), count; count = strtoul(at, &end, 10), end != at;
         at = end, run *= 2)
        *(run < oa_huge_page_size() ? &reader->in_fragments : &reader->in_huge_pages) +=
            count * run;
}

bool oa_huge_pages_may_stray(const struct oa_nodes *nodes, size_t size)
{
    struct fragment_reader reader = {.nodes = nodes, .size = size};
    if (oa_numa_is_single_node() || !oa_read_lines("/proc/buddyinfo", read_free_runs, &reader))
        return false;
    judge_node(&reader);
    return reader.may_stray;
}

/* ---- The whole machine ---- */

/* An answer's share is small enough for all of a node's ranks to take theirs at once. */
enum { SHARES = 256 };
#define LARGEST_SHARE (32 * OA_MIB)
static atomic_size_t known_room;

static size_t room_on_any_node(size_t enough, bool bound)
{
    struct oa_nodes allowed;
    if (!oa_numa_cpuset(&allowed))
        return SIZE_MAX;
    if (bound)
        oa_numa_keep_allowed_to_thread(&allowed);
    size_t room = 0;
    for (int node = oa_nodes_next(&allowed, -1); node >= 0 && room < enough;
         node = oa_nodes_next(&allowed, node)) {
        struct oa_node_memory memory;
        if (!oa_node_memory(node, &memory))
            return SIZE_MAX;
        room += less(memory.free + memory.idle_cache + memory.other_cache,
                     oa_memory_reserve(memory.total));
    }
    return room;
}

size_t oa_machine_room(size_t size, bool bound)
{
    size_t in_cgroup = oa_own_cgroup_room();
    size_t room = oa_min(in_cgroup, room_on_any_node(size + SHARES * LARGEST_SHARE, bound));
    atomic_store_explicit(&known_room, oa_min(less(room, size) / SHARES, LARGEST_SHARE),
                          memory_order_relaxed);
    if (in_cgroup < size)
        OA_WARN_ONCE("the cgroup's memory limit leaves no room for %zu more bytes of placed or "
                     "pinned memory (said only once)",
                     size);
    return room;
}

bool oa_machine_room_is_known(size_t size)
{
    return take(&known_room, size);
}

/* ---- The process's own limits ---- */

/* mlock would fault every page in. A locked mapping that allows no access is only counted. */
bool oa_may_lock(size_t size)
{
    void *probe = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (probe == MAP_FAILED)
        return errno != EAGAIN && errno != EPERM;
    munmap(probe, size);
    return true;
}

static void count_line(const char *line, void *count)
{
    (void)line;
    ++*(size_t *)count;
}

bool oa_may_add_mappings(size_t count)
{
    /* Counting takes long when there are many, so it waits for a batch of requests. */
    enum { BATCH = 2048, USUAL_LIMIT = 65530 };
    static atomic_size_t spare = BATCH, to_refuse;
    if (take(&spare, count))
        return true;
    if (take(&to_refuse, 1))
        return false;
    char text[32];
    size_t present = 0, limit = oa_read_file("/proc/sys/vm/max_map_count", text, sizeof text)
                                    ? oa_number_after(text, "")
                                    : USUAL_LIMIT;
    size_t left =
        oa_read_lines("/proc/self/maps", count_line, &present) ? less(limit / 2, present) : 0;
    atomic_store_explicit(&spare, left, memory_order_relaxed);
    atomic_store_explicit(&to_refuse, left < BATCH ? BATCH : 0, memory_order_relaxed);
    return take(&spare, count);
}
