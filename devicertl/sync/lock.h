/* Locks of one word, which is zero while they are free. They order memory on the whole device. */
#ifndef OA_DEVICERTL_SYNC_LOCK_H
#define OA_DEVICERTL_SYNC_LOCK_H

#include "arch/arch.h"

/* One thread calls it, before a barrier. */
void oa_locks_start(void);

void oa_lock_init(oa_word *lock);
bool oa_lock_try(oa_word *lock);

/* Stops the kernel if lockstep makes the wait hopeless. */
void oa_lock_take(oa_word *lock);

void oa_lock_release(oa_word *lock);

/* For a lock that the holding task may take again. The first gives the new depth, or zero. */
uint32_t oa_nest_lock_try(oa_word *lock);
void oa_nest_lock_take(oa_word *lock);
void oa_nest_lock_release(oa_word *lock);

/* For lanes that the compiler has given their turns. */
void oa_critical_enter(oa_word *lock);
void oa_critical_leave(oa_word *lock);

#endif
