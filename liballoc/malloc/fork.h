/* Keeps the C library's calls of malloc from waiting for a fork.
 *
 * A fork takes ompalloc's locks in a handler, and only afterwards the C library's own, such as that
 * of the list of streams. A thread that held one of those and waited in malloc for one of
 * ompalloc's would stop both for ever. So a fork first waits until no call from the C library is on
 * the slow path, and until it is done such calls use the next malloc. */
#ifndef OA_MALLOC_FORK_H
#define OA_MALLOC_FORK_H

#include <stdbool.h>

/* After ompalloc has started, so that these handlers run around its own. */
void oa_forks_prepare(void);

/* False if a fork is under way. Otherwise none begins before oa_forks_allow. */
bool oa_forks_hold_off(void);
void oa_forks_allow(void);

bool oa_is_forked_child(void);

#endif
