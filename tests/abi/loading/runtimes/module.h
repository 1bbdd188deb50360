/* What module.c offers to the program that opens it. */
#ifndef TESTS_MODULE_H
#define TESTS_MODULE_H

#include <stddef.h>
#include <stdint.h>

typedef uintptr_t handle;

struct module {
    /* A pool of 1 MiB for each team, with no fallback. */
    handle (*make_pool)(void);

    /* Each of these ends in a tail call, which leaves no trace of the module on the stack. */
    void (*set_default)(handle allocator);
    handle (*get_default)(void);
    void *(*allocate)(size_t size);
    void (*release)(void *block);

    /* Both threads of a team run BEFORE, wait for each other, and run AFTER. */
    void (*in_team)(void (*before)(void), void (*after)(void));

    /* Runs BODY in a region whose `if` clause is false. */
    void (*in_serial_region)(void (*body)(void));

    /* What its constructor has allocated, from an allocator that it made. */
    void *early_block;
    handle early_allocator;
};

#endif
