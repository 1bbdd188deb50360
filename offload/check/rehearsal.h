/* A rehearsal is a copy of the process that runs ahead to see what the program will touch, and is
 * then thrown away. It may do to its own memory what no running program could bear.
 *
 * It leaves no trace. It has only the calling thread and no shared memory, and the kernel refuses
 * it every system call that reaches outside it. Output seems to succeed; any other such call ends
 * it. */
#ifndef OA_OFFLOAD_CHECK_REHEARSAL_H
#define OA_OFFLOAD_CHECK_REHEARSAL_H

#include "offload/base/range.h"

/* Memory that both processes share. */
struct oa_rehearsal {
    bool has_ended;  /* by oa_rehearsal_end, or with the program; otherwise it was cut short */
    uintptr_t fault; /* the address on which it has crashed, or zero */
    _Alignas(16) char notes[64 * 1024]; /* the caller's; zeros at first */
};

/* Returns twice, as fork does: in the rehearsal, and in the caller once that is over. NULL if there
 * can be none. It gets LIMIT nanoseconds of CPU time. ON_OUTPUT, which may be NULL, is told of the
 * bytes that it would have written to a file. The result lasts until the next call. */
struct oa_rehearsal *oa_rehearse(int64_t limit, void (*on_output)(struct oa_range bytes));

bool oa_is_rehearsal(void);
_Noreturn void oa_rehearsal_end(void);

#endif
