/* Reports for the endings that run no exit handler: _exit and MPI_Abort.
 *
 * After MPI_Abort some launchers kill every rank outright. So the rank that aborts first asks the
 * others on its host for their reports, through the sampler's signal, and waits for their answers.
 */
#ifndef OA_SAMPLER_ENDINGS_H
#define OA_SAMPLER_ENDINGS_H

#include <signal.h>
#include <stdbool.h>

/* In the handler of the sampler's signal. False if it is no request or answer of that kind. */
bool oa_endings_take_signal(const siginfo_t *info);

#endif
