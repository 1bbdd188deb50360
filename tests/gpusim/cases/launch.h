/* Runs the kernels of ../kernels/ on the engine itself, without a driver. KERNELS names their
 * image, and KERNEL_LANES the width of its warps. */
#ifndef GPUSIM_CASES_LAUNCH_H
#define GPUSIM_CASES_LAUNCH_H

#include "../engine.h"
#include "support/case.h"

enum { DATA_WORDS = 4096, SEEDS = 4 };

/* The argument of every kernel. */
extern uint64_t data[DATA_WORDS];

/* Clears the data before each round. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a variable
#define EACH_SEED(seed) for (int seed = 1; use_seed(seed); (seed)++)
bool use_seed(int seed);

unsigned lanes(void);
bool is_lockstep(void);

enum gpusim_status launch(const char *name, uint32_t teams, uint32_t threads);

/* The latest launch wrote TEXT on stdout or stderr. */
bool said(const char *text);

#endif
