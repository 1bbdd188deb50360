#include "transfer.h"

#include <string.h>

#include "calls.h"
#include "memory.h"

enum { CHUNK = 256 * KIB };

void *create_transfer(size_t record_size, uint64_t owner, void (*run)(struct work *work),
                      uintptr_t to, uintptr_t from, size_t size)
{
    struct transfer *transfer = create_work(record_size, owner, run);
    transfer->to = to;
    transfer->from = from;
    transfer->size = size;
    const uintptr_t sides[] = {to, from};
    for (size_t i = 0; i < COUNT(sides); i++) {
        const struct allocation *allocation = allocation_known_as(sides[i]);
        transfer->work.uses[i] = allocation ? allocation->object.id : 0;
    }
    return transfer;
}

int run_transfer(const struct transfer *transfer)
{
    TRY(planned_failure("queued copy"));
    if (transfer->from)
        copy_bytes(transfer->to, transfer->from, transfer->size);
    else
        fill_bytes(transfer->to, transfer->pattern, transfer->size);
    return 0;
}

/* NULL if the bytes are in the store. Others go through memcpy, which the sanitizers watch. */
static char *host_pointer(struct span span)
{
    const struct allocation *allocation = allocation_at(span.start);
    if (!allocation)
        return (char *)span.start;
    if (allocation->is_premature)
        stop("%#lx is used before its stream has come to its allocation", span.start);
    if (!span_holds(allocation->span, span.start, span.size))
        stop("%zu bytes at %#lx reach past their allocation", span.size, span.start);
    if (allocation->kind != STAND_IN_REGISTERED)
        return NULL;
    return (char *)allocation->host + (span.start - allocation->span.start);
}

static void write_bytes(struct span span, const char *from)
{
    char *host = host_pointer(span);
    if (host) {
        memcpy(host, from, span.size);
        return;
    }
    scramble((struct span){span.start, 1});
    scramble((struct span){span.start + span.size - 1, 1});
    if (!store_write(span, from))
        stop("cannot write device memory: %m");
}

static void read_bytes(char *to, struct span span)
{
    const char *host = host_pointer(span);
    if (host) {
        memcpy(to, host, span.size);
        return;
    }
    scramble(span);
    if (!store_read(to, span))
        stop("cannot read device memory: %m");
}

static char chunk[CHUNK];

static struct span chunk_of(uintptr_t start, size_t done, size_t size)
{
    return (struct span){start + done, size - done < CHUNK ? size - done : CHUNK};
}

void copy_bytes(uintptr_t to, uintptr_t from, size_t size)
{
    if (spans_overlap((struct span){to, size}, (struct span){from, size}))
        stop("the two sides of a copy overlap: %zu bytes from %#lx to %#lx", size, from, to);
    for (size_t done = 0; done < size; done += CHUNK) {
        read_bytes(chunk, chunk_of(from, done, size));
        write_bytes(chunk_of(to, done, size), chunk);
    }
}

void fill_bytes(uintptr_t to, uint32_t pattern, size_t size)
{
    for (size_t i = 0; i < size && i < CHUNK; i += sizeof pattern)
        memcpy(chunk + i, &pattern, sizeof pattern);
    for (size_t done = 0; done < size; done += CHUNK)
        write_bytes(chunk_of(to, done, size), chunk);
}
