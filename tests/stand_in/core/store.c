#include "store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls.h"

enum { GARBAGE = 0xa7, RETIRED_SPANS = 4096, LARGEST_PAGE = 64 * KIB };

static const off_t address_space = (off_t)1 << 48;
static const size_t retired_limit = 16 * GIB;
static const int unreachable = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

int store_file(void)
{
    static int file = -1;
    if (file < 0) {
        file = memfd_create("stand-in", MFD_CLOEXEC);
        if (file < 0 || ftruncate(file, address_space) != 0)
            stop("cannot make the file that holds device memory: %m");
    }
    return file;
}

bool reserve_addresses(size_t size, size_t alignment, struct span *reserved, uintptr_t *start)
{
    size_t length = whole_pages((struct span){0, size + 2 * alignment + 2 * page_size()}).size;
    void *base = mmap(NULL, length, PROT_NONE, unreachable, -1, 0);
    if (base == MAP_FAILED)
        return false;
    *reserved = (struct span){(uintptr_t)base, length};
    *start = ((reserved->start + page_size() + alignment - 1) & -alignment) | alignment;
    return true;
}

void forget_bytes(struct span span)
{
    if (fallocate(store_file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)span.start,
                  (off_t)span.size) != 0)
        stop("cannot give device memory back: %m");
}

void retire_addresses(struct span reserved)
{
    static struct span retired[RETIRED_SPANS];
    static size_t first, count, bytes;
    forget_bytes(reserved);
    if (mmap((void *)reserved.start, reserved.size, PROT_NONE, unreachable | MAP_FIXED, -1, 0) ==
        MAP_FAILED)
        stop("cannot take memory from the host: %m");
    for (; count == RETIRED_SPANS || bytes > retired_limit; count--) {
        munmap((void *)retired[first].start, retired[first].size);
        bytes -= retired[first].size;
        first = (first + 1) % RETIRED_SPANS;
    }
    retired[(first + count++) % RETIRED_SPANS] = reserved;
    bytes += reserved.size;
}

void show_to_host(struct span span)
{
    span = whole_pages(span);
    void *pages = mmap((void *)span.start, span.size, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_FIXED, store_file(), (off_t)span.start);
    if (pages == MAP_FAILED || madvise(pages, span.size, MADV_DONTFORK) != 0)
        stop("cannot map memory for the host: %m");
}

static bool transfer(long system_call, char *buffer, struct span span)
{
    for (size_t done = 0; done < span.size;) {
        long step =
            syscall(system_call, store_file(), buffer + done, span.size - done, span.start + done);
        if (step <= 0)
            return false;
        done += step;
    }
    return true;
}

bool store_read(void *to, struct span span)
{
    return transfer(SYS_pread64, to, span);
}

bool store_write(struct span span, const void *from)
{
    return transfer(SYS_pwrite64, (char *)from, span);
}

void scramble(struct span span)
{
    static char garbage[LARGEST_PAGE];
    if (!garbage[0])
        memset(garbage, GARBAGE, sizeof garbage);
    span = whole_pages(span);
    for (uintptr_t at = span.start, end = at + span.size; at < end;) {
        uintptr_t data = (uintptr_t)lseek(store_file(), (off_t)at, SEEK_DATA);
        size_t hole = (data < end ? data : end) - at;
        hole = hole < sizeof garbage ? hole : sizeof garbage;
        store_write((struct span){at, hole}, garbage);
        at += hole ? hole : page_size();
    }
}
