/* Stands between ompalloc's libraries and the C library, and between libomptarget and the
 * allocators. It counts their calls that can fail, and
 * fails those that the variable FAULT chooses: "N KIND" is the Nth call, in one of the ways below.
 * Calls from anywhere else pass. */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>

enum fault_kind {
    FAULT_ONCE,
    FAULT_LASTING,     /* and every later call of that name, so that trying again does not help */
    FAULT_FORBIDDEN,   /* the same, with the error that a policy or an old kernel would give */
    FAULT_INTERRUPTED, /* once, by a signal, which is no fault and must change nothing */
    FAULT_KINDS
};

/* The process ends with this if the call has no error of that kind. */
enum { EXIT_NOTHING_NEW = 77 };

struct ledger {
    long calls;
    long mapped_bytes, heap_blocks; /* from mmap and from malloc, and not yet given back */
    unsigned long reached;          /* bit N for call_name(N) */
};

extern struct ledger ledger;

/* NULL past the last. */
const char *call_name(size_t index);

bool has_failed(const char *call);

/* A call has failed, and end_faults has not been called. */
bool faults_are_on(void);
void end_faults(void);

#endif
