/* Gates tell an entry point on whose behalf it is called.
 *
 * A gate is a small function that stores its context in the calling thread and jumps to its target,
 * leaving the arguments and the return address as they were. */
#ifndef OA_MACHINE_GATE_H
#define OA_MACHINE_GATE_H

#include "base/bits.h"

/* That of the last gate which this thread has passed, or NULL. */
extern OA_HIDDEN OA_THREAD_LOCAL const void *oa_gate_context;

/* The address of the gate for this pair, or zero if all gates are in use. TARGET takes at most six
 * integers or pointers. Only one thread at a time may call these two. */
uintptr_t oa_gate_for(uintptr_t target, const void *context);

/* What ADDRESS leads to if it is a gate, or else ADDRESS. */
uintptr_t oa_gate_target(uintptr_t address);

#endif
