/* What an interrupted thread is about to read and write.
 *
 * Its registers alone mislead. Some hold stale pointers, and a loop over a dozen arrays keeps most
 * of its pointers on the stack or in an object. So the next few hundred instructions are followed,
 * with the integer ones worked out as the CPU will, as far as that takes to know the addresses.
 * That needs the memory as it is at this moment, and so cannot be left to the command. Nothing of
 * the program's is changed, and a wrong guess costs only accuracy. */
#ifndef OA_SAMPLER_LOOKAHEAD_H
#define OA_SAMPLER_LOOKAHEAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { OA_LOOKAHEAD_SCRATCH = 96 << 10 };

typedef void oa_access_visitor(void *context, uintptr_t address, size_t bytes);

/* Visits each access but those to the thread's stack. SCRATCH starts as zeros, and is kept from
 * call to call. False if this build or this kernel does not allow it. Safe in a signal handler. */
bool oa_look_ahead(const ucontext_t *interrupted, void *scratch, oa_access_visitor *visit,
                   void *context);

#endif
