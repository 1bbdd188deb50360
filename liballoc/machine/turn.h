/* Taking turns at the machine's free memory, among all threads and processes that use ompalloc.
 *
 * Those who fault much memory in share a turn, and run side by side. One who has a turn alone sees
 * no memory that is about to be given up, and knows that nobody else is taking the room that is
 * left. A turn is an advisory lock on a file that every process can open. A holder may take minutes
 * over a large block, or may be stopped in a debugger. So a waiter goes on without the turn once
 * the holders' resident memory has not changed for a few seconds. */
#ifndef OA_MACHINE_TURN_H
#define OA_MACHINE_TURN_H

#include <stdbool.h>

struct oa_turn {
    int file;
    bool is_held; /* or else others may be taking memory too */
};

struct oa_turn oa_turn_begin(bool alone);
void oa_turn_end(struct oa_turn turn);

#endif
