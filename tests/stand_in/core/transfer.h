/* Copies and fills. An address is the driver's or ordinary host memory. */
#ifndef STAND_IN_TRANSFER_H
#define STAND_IN_TRANSFER_H

#include "work.h"

struct transfer {
    struct work work;
    uintptr_t to, from; /* `from` is 0 for a fill */
    size_t size;
    uint32_t pattern; /* of a fill, repeated to four bytes */
};

/* `record_size` is that of a record which starts with a struct transfer. `run` should end in
 * run_transfer. */
__attribute__((returns_nonnull)) void *create_transfer(size_t record_size, uint64_t owner,
                                                       void (*run)(struct work *work), uintptr_t to,
                                                       uintptr_t from, size_t size);

/* 0, or the code with which the transfer was planned to fail. */
int run_transfer(const struct transfer *transfer);

void copy_bytes(uintptr_t to, uintptr_t from, size_t size);
void fill_bytes(uintptr_t to, uint32_t pattern, size_t size);

#endif
