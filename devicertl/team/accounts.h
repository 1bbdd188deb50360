/* What a team or a thread has in use of an allocator whose access trait gives it a pool of its
 * own. An account lies in the global pool, and lasts until its team has ended and its blocks are
 * freed. */
#ifndef OA_DEVICERTL_TEAM_ACCOUNTS_H
#define OA_DEVICERTL_TEAM_ACCOUNTS_H

#include "arch/arch.h"

/* This is added to an account's count while its team lives. */
#define OA_ACCOUNT_OPEN (UINT64_C(1) << 63)

/* The count of bytes for HANDLE in a list, which starts as zero. NULL if the pool has no room. */
oa_word *oa_account_in(oa_word *list, uint64_t handle);

void oa_account_refund(oa_word *used, uint64_t size);

/* Closes the list's accounts, up to one that is then out of use. The caller frees that one, and
 * calls again until it gets NULL. No other thread may be using the list. */
void *oa_accounts_close(oa_word *list);

#endif
