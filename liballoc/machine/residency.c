#include "machine/residency.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bits.h"
#include "machine/system.h"

/* mincore takes one stretch of pages, and reads a few hundred in the time of the call itself. */
enum { WINDOWS = 8, WINDOW_PAGES = 512, DENSE_PARTS = 16 };

enum { NODE_SAMPLES = 32 };

enum oa_density oa_sample_density(const char *base, size_t size)
{
    size_t page = oa_page_size(), pages = size / page;
    size_t windows = oa_min(WINDOWS, (pages + WINDOW_PAGES - 1) / WINDOW_PAGES);
    size_t length = oa_min(WINDOW_PAGES, pages / windows), resident = 0, absent = 0;
    size_t most_absent = windows * length / DENSE_PARTS;
    for (size_t window = 0; window < windows; window++) {
        size_t first = windows > 1 ? (pages - length) * window / (windows - 1) : 0;
        unsigned char states[WINDOW_PAGES];
        if (mincore((void *)(base + first * page), length * page, states) != 0)
            return OA_SPARSE;
        for (size_t i = 0; i < length; i++)
            resident += states[i] & 1;
        absent = (window + 1) * length - resident;
        if (resident > 0 && absent > most_absent)
            return OA_SPARSE;
    }
    return resident > 0 ? OA_DENSE : OA_UNTOUCHED;
}

int oa_sample_node(const char *base, size_t size)
{
    size_t page = oa_page_size(), pages = size / page, count = oa_min(pages, NODE_SAMPLES);
    const void *addresses[NODE_SAMPLES];
    int nodes[NODE_SAMPLES];
    /* One from each equal part, at uneven places, so that the turns of a cyclic loop do not hide.
     */
    for (size_t i = 0; i < count; i++)
        addresses[i] = base + (pages * i / count + i * i * 7 % (pages / count)) * page;
    if (syscall(SYS_move_pages, 0, count, addresses, NULL, nodes, 0) != 0)
        return OA_SEVERAL_NODES;
    int node = OA_NO_NODE;
    for (size_t i = 0; i < count; i++) {
        if (nodes[i] >= 0 && node >= 0 && nodes[i] != node)
            return OA_SEVERAL_NODES;
        node = nodes[i] >= 0 ? nodes[i] : node;
    }
    return node;
}
