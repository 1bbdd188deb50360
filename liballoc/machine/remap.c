#include "machine/remap.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/bits.h"
#include "base/cancellation.h"
#include "machine/system.h"

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

#define DISCARD_STEP (4 * OA_MIB)

void oa_copy_and_discard_pages(char *to, char *from, size_t size)
{
    size_t page = oa_page_size();
    for (size_t done = 0; done < size; done += DISCARD_STEP) {
        size_t end = oa_min(size, done + DISCARD_STEP);
        /* Reading an untouched page maps the kernel's shared page of zeros. */
        for (size_t at = done; at < end; at += page)
            if (from[at] != 0 || memcmp(from + at, from + at + 1, page - 1) != 0)
                memcpy(to + at, from + at, page);
        oa_discard_pages(from + done, end - done);
    }
}

/* mremap takes one mapping at a time, and a program's madvise or mbind may have split the range. A
 * move finds that out only after it has unmapped its target, so ask by growing the range in place:
 * that fails for lack of room, or with EFAULT if it is not one mapping. */
static bool is_one_mapping(char *base, size_t size)
{
    if (mremap(base, size, size + oa_page_size(), 0) == MAP_FAILED)
        return errno == ENOMEM;
    munmap(base + size, oa_page_size());
    return true;
}

/* How much of the range lies in the mapping in which it starts. Zero if the kernel will not say. */
static size_t first_mapping_size(char *base, size_t size)
{
    if (is_one_mapping(base, size))
        return size;
    size_t page = oa_page_size(), fits = 0, too_many = size / page;
    while (too_many - fits > 1) {
        size_t middle = (fits + too_many) / 2;
        *(is_one_mapping(base, middle * page) ? &fits : &too_many) = middle;
    }
    return fits * page;
}

/* The move would unlock all of the mapping that it leaves, with the other blocks in it. */
static bool is_locked(char *base, size_t size)
{
    int cancellation = oa_cancellation_pause();
    bool locked = msync(base, size, MS_ASYNC | MS_INVALIDATE) != 0;
    oa_cancellation_resume(cancellation);
    return locked;
}

static bool move_mapping(char *to, char *from, size_t size)
{
    if (mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, to) == to)
        return true;
    /* The kernel may run out of memory after it has unmapped the target. */
    void *again = errno == ENOMEM ? oa_map_pages_near(to, size) : NULL;
    if (again && again != to)
        oa_unmap_pages(again, size);
    return false;
}

void oa_remap_pages(char *to, char *from, size_t size)
{
    size_t done = 0;
    for (bool goes_on = !is_locked(from, size); goes_on && done < size;) {
        size_t length = first_mapping_size(from + done, size - done);
        goes_on = length > 0 && move_mapping(to + done, from + done, length);
        done += goes_on ? length : 0;
    }
    oa_copy_and_discard_pages(to + done, from + done, size - done);
}
