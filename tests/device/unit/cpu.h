/* A GPU made of POSIX threads, on which the pools and the stack run under the sanitizers. */
#ifndef TESTS_DEVICE_UNIT_CPU_H
#define TESTS_DEVICE_UNIT_CPU_H

#include "arch/arch.h"

/* Gives the global pool SIZE bytes, all garbage but its records. */
void start_pool(size_t size);

/* The bytes that it has for blocks. */
size_t pool_capacity(void);

/* Holds if all of that can be had as one block. */
void check_pool_is_empty(void);

/* Runs a team. All lanes of a warp count as active, so they must make their calls together.
 * Outside it, the caller is a warp of one lane. */
void run_team(unsigned warps, unsigned lanes, void (*function)(unsigned thread));

/* Read-modify-write operations by the calling thread so far. */
uint64_t updates_made(void);

#endif
