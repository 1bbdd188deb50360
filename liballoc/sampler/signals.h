/* The sampler's signal, which the program is not to notice.
 *
 * It is a real-time signal far from those that programs count from. Still, some programs reset,
 * catch or block every signal there is. So the functions for that are wrapped: what the program
 * asks of this signal is remembered and told back, and the signal stays the sampler's. If it comes
 * from anywhere but a sampler, it gets what the program has asked for. */
#ifndef OA_SAMPLER_SIGNALS_H
#define OA_SAMPLER_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

enum { OA_SAMPLE_SIGNAL = 57 };

/* Gives false if the signal is not the sampler's own. */
typedef bool oa_signal_taker(const siginfo_t *info, const ucontext_t *context);

bool oa_signals_start(oa_signal_taker *take);
bool oa_signals_have_started(void);

/* For a new thread, which has the mask of the thread that made it. */
bool oa_signals_is_blocked(void);
void oa_signals_enter_thread(bool is_blocked);

#endif
