#include "memory.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "calls.h"
#include "work.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* More than this is scrambled only when a copy reads it, so that unused memory costs nothing. */
enum { SCRAMBLED_AT_ONCE = 64 * KIB, TOTAL = HOST + 1 };

static struct {
    size_t now, peak;
} usage[STAND_IN_MEMORY_KINDS][TOTAL + 1];

static void *by_address;

static int compare_spans(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    if (spans_overlap(a->span, b->span))
        return 0;
    return a->span.start < b->span.start ? -1 : 1;
}

static void account(const struct allocation *allocation, ptrdiff_t change)
{
    const int rows[] = {allocation->device, TOTAL};
    for (size_t i = 0; i < COUNT(rows); i++) {
        __auto_type row = &usage[allocation->kind][rows[i]];
        row->now += change;
        row->peak = row->now > row->peak ? row->now : row->peak;
    }
}

size_t bytes_in_use(enum stand_in_memory kind, int device)
{
    return usage[kind][device == STAND_IN_ALL_DEVICES ? TOTAL : device].now;
}

size_t peak_bytes(enum stand_in_memory kind, int device)
{
    return usage[kind][device == STAND_IN_ALL_DEVICES ? TOTAL : device].peak;
}

static void clean_up(void *record)
{
    struct allocation *allocation = record;
    tdelete(allocation, &by_address, compare_spans);
    account(allocation, -(ptrdiff_t)allocation->span.size);
    if (allocation->reserved.size)
        retire_addresses(allocation->reserved);
    else
        forget_bytes(allocation->span);
}

static struct allocation *record(enum kind object_kind, enum stand_in_memory kind, int device,
                                 struct span span, uint64_t owner)
{
    struct allocation *allocation = create_object(object_kind, sizeof *allocation, owner);
    allocation->object.clean_up = clean_up;
    allocation->kind = kind;
    allocation->device = device;
    allocation->span = span;
    allocation->access = bit(device);
    if (*(struct allocation **)tsearch(allocation, &by_address, compare_spans) != allocation)
        stop("%#lx is in use twice: has the program unmapped the driver's memory?", span.start);
    account(allocation, (ptrdiff_t)span.size);
    return allocation;
}

struct allocation *allocate(enum stand_in_memory kind, int device, size_t size, uint64_t owner)
{
    bool is_on_device = kind == STAND_IN_DEVICE || kind == STAND_IN_GLOBAL;
    size_t room = is_on_device ? settings.memory - usage[kind][device].now
                               : settings.host_memory - usage[kind][TOTAL].now;
    struct span span = {.size = size}, reserved;
    if (size > room || !reserve_addresses(size, settings.alignment, &reserved, &span.start))
        return NULL;
    struct allocation *allocation =
        record(kind == STAND_IN_GLOBAL ? VARIABLES : MEMORY, kind, device, span, owner);
    allocation->reserved = reserved;
    scramble((struct span){span.start, size < SCRAMBLED_AT_ONCE ? size : SCRAMBLED_AT_ONCE});
    if (!is_on_device) {
        show_to_host(span);
        allocation->host = span.start;
    }
    return allocation;
}

struct allocation *register_range(struct span range, uint64_t owner)
{
    struct span pages = whole_pages(range), reserved;
    uintptr_t start;
    if (madvise((void *)pages.start, pages.size, MADV_POPULATE_WRITE) != 0 ||
        !reserve_addresses(pages.size, getpagesize(), &reserved, &start))
        return NULL;
    struct span span = {start + (range.start - pages.start), range.size};
    struct allocation *allocation = record(REGISTRATION, STAND_IN_REGISTERED, HOST, span, owner);
    allocation->reserved = reserved;
    allocation->host = range.start;
    return allocation;
}

struct allocation *adopt_variables(int device, struct span span, uint64_t owner)
{
    return record(VARIABLES, STAND_IN_GLOBAL, device, span, owner);
}

/* Registering made every page resident. A GPU would go on using those that the program dropped. */
static void require_same_pages(const struct allocation *registration)
{
    struct span pages = whole_pages((struct span){registration->host, registration->span.size});
    size_t count = pages.size / getpagesize();
    unsigned char *resident = new_record(count);
    bool is_whole = mincore((void *)pages.start, pages.size, resident) == 0;
    for (size_t i = 0; i < count; i++)
        is_whole &= resident[i] & 1;
    free(resident);
    if (!is_whole)
        stop("%#lx was unmapped or decommitted while it was registered", registration->host);
}

void release(struct allocation *allocation)
{
    if (allocation->kind == STAND_IN_REGISTERED)
        require_same_pages(allocation);
    require_idle(allocation->object.id, allocation->span.start);
    destroy_object(allocation);
}

struct allocation *allocation_at(uintptr_t address)
{
    struct allocation **found =
        tfind(&(struct allocation){.span = {address, 1}}, &by_address, compare_spans);
    return found ? *found : NULL;
}

struct allocation *registration_over(struct span range)
{
    for (struct allocation *each = oldest_object(REGISTRATION); each; each = newer_object(each))
        if (spans_overlap(range, (struct span){each->host, each->span.size}))
            return each;
    return NULL;
}

struct allocation *allocation_known_as(uintptr_t address)
{
    struct allocation *allocation = allocation_at(address);
    return allocation ? allocation : registration_over((struct span){address, 1});
}

struct allocation *next_allocation(const struct allocation *allocation)
{
    static const enum kind kinds[] = {MEMORY, REGISTRATION, VARIABLES};
    struct allocation *next = allocation ? newer_object(allocation) : NULL;
    for (size_t i = 0; !next && i < COUNT(kinds); i++)
        if (!allocation || kinds[i] > allocation->object.kind)
            next = oldest_object(kinds[i]);
    return next;
}
