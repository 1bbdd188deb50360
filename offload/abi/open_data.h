/* The device on which each of a thread's `target data` constructs began.
 *
 * Without a device clause the compiler asks for the default device at both ends, although the
 * program may have changed it in between. It makes the same calls for `enter data` and `exit data`,
 * so a construct is known by the array of addresses that it passes both times, and by a map type
 * that those two cannot have: `from` at the start, or `to` at the end. */
#ifndef OA_OFFLOAD_ABI_OPEN_DATA_H
#define OA_OFFLOAD_ABI_OPEN_DATA_H

#include "offload/base/compiler.h"

void oa_open_data_begin(const struct oa_clauses *clauses, int device);

/* The device of the construct that these clauses end, or else DEVICE. */
int oa_open_data_end(const struct oa_clauses *clauses, int device);

#endif
