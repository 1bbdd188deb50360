/* Taking turns at the machine's free memory, among all threads and processes that use ompalloc.
 *
 * Those who fault much memory in share a turn, and run side by side. One who has a turn alone sees
 * no memory that is about to be given up, and knows that nobody else is taking the room that is
 * left. A turn is an advisory lock on a file that every process can open. Its holder may be stopped
 * in a debugger, so after a few seconds a waiter goes on without it. */
#ifndef OA_MACHINE_TURN_H
#define OA_MACHINE_TURN_H

#include <stdbool.h>

/* Gives what oa_turn_end takes. */
int oa_turn_begin(bool alone);
void oa_turn_end(int turn);

#endif
