/* The driver's allocations and registrations, and who may reach them. */
#ifndef STAND_IN_MEMORY_H
#define STAND_IN_MEMORY_H

#include "../stand_in.h"
#include "objects.h"
#include "settings.h"
#include "store.h"

/* The host counts as one more device, which owns the memory that no GPU does. */
enum { HOST = MAX_DEVICES, EVERYONE = (1 << (HOST + 1)) - 1 };

static inline unsigned bit(int device)
{
    return 1U << device;
}

struct allocation {
    struct object object;
    enum stand_in_memory kind;
    int device;
    struct span span; /* as a GPU addresses it */
    struct span reserved;
    uintptr_t host; /* where the host addresses it; 0 for device memory */
    unsigned access;
    bool is_premature; /* stream-ordered, and its stream has not come to it yet */
    bool is_doomed;    /* a stream-ordered free is queued */
    int tag;           /* the vendor's own */
};

/* NULL if there is no room. */
struct allocation *allocate(enum stand_in_memory kind, int device, size_t size, uint64_t owner);

/* NULL unless the range is mapped and writable. */
struct allocation *register_range(struct span range, uint64_t owner);

/* Records memory that a device process has placed in the store itself. */
struct allocation *adopt_variables(int device, struct span span, uint64_t owner);

/* Frees or unregisters on the program's request, which queued work must not depend on. */
void release(struct allocation *allocation);

/* By a GPU's address, and by the host's. NULL if the driver does not know it. */
struct allocation *allocation_at(uintptr_t address);
struct allocation *registration_over(struct span range);
struct allocation *allocation_known_as(uintptr_t address);

/* Steps through allocations of all kinds, from NULL to NULL. */
struct allocation *next_allocation(const struct allocation *allocation);

size_t bytes_in_use(enum stand_in_memory kind, int device);
size_t peak_bytes(enum stand_in_memory kind, int device);

#endif
