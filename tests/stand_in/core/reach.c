/* Another process cannot map the program's own pages. So a kernel gets a copy of them, and the
 * bytes that it has changed go back when it ends. */
#include "reach.h"

#include <stdlib.h>
#include <unistd.h>

#include "calls.h"
#include "memory.h"

enum { PIECE = 256 * KIB };

static struct loan {
    struct loan *next;
    struct span span;
    char *host;
    char before[];
} *loans;

static bool lend(struct span span, uintptr_t host)
{
    if (!store_write(span, (void *)host))
        return false;
    struct loan *loan = new_record(sizeof *loan + span.size);
    *loan = (struct loan){loans, span, (char *)host};
    store_read(loan->before, span);
    loans = loan;
    return true;
}

void take_back_pages(void)
{
    static char after[PIECE];
    for (struct loan *loan; (loan = loans);) {
        store_read(after, loan->span);
        for (size_t i = 0; i < loan->span.size; i++)
            if (after[i] != loan->before[i])
                loan->host[i] = after[i];
        forget_bytes(whole_pages(loan->span));
        loans = loan->next;
        free(loan);
    }
}

static struct span piece_around(uintptr_t address, struct span whole)
{
    uintptr_t start = address & -(uintptr_t)PIECE, end = start + PIECE;
    start = start > whole.start ? start : whole.start;
    end = end < whole.start + whole.size ? end : whole.start + whole.size;
    return (struct span){start, end - start};
}

static _Atomic uintptr_t refused;

uintptr_t latest_refused_address(void)
{
    return refused;
}

static struct span refuse(int device, uintptr_t address, const char *reason)
{
    refused = address;
    say("a kernel on GPU %d touches %#lx, %s", device, address, reason);
    return (struct span){0, 0};
}

struct span grant_pages(int device, uintptr_t address)
{
    const struct allocation *allocation = allocation_at(address);
    struct span page = whole_pages((struct span){address, 1});
    if (!allocation && settings.reports_pageable && lend(page, page.start))
        return page;
    if (!allocation)
        return refuse(device, address,
                      allocation_known_as(address)
                          ? "which is the host's address of registered memory"
                          : "which is not the driver's memory, or is freed");
    if (!(allocation->access & bit(device)))
        return refuse(device, address, "to which it has no access");
    if (allocation->is_premature)
        return refuse(device, address, "before its stream has come to the allocation");
    /* An image's variables are always mapped. */
    if (allocation->kind == STAND_IN_GLOBAL)
        return refuse(device, address, "which is read-only");

    struct span piece = piece_around(address, allocation->span);
    if (allocation->kind == STAND_IN_REGISTERED &&
        !lend(piece, allocation->host + (piece.start - allocation->span.start)))
        stop("%#lx was unmapped while it was registered", allocation->host);
    /* Where the host can write, garbage could overtake another thread's store. */
    if (!allocation->host)
        scramble(piece);
    return whole_pages(piece);
}
