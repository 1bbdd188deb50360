/* Heat: which memory the program's threads use most.
 *
 * The sampler (sampler/) interrupts a thread now and then, and tells what it was about to read and
 * write. Here each address is traced to its block's site at once, since blocks come and go. The
 * snapshot keeps an even choice among all samples, however long the run, and the command draws the
 * conclusions.
 *
 * Samples are taken in a signal handler, anywhere in the program or the heap. So nothing here takes
 * a lock, and what it reads of the heap may be changing. */
#ifndef OA_OBSERVE_HEAT_H
#define OA_OBSERVE_HEAT_H

#include "heap/extent.h"
#include "observe/snapshot.h"

/* Before anything is observed, if the run is to have a report. */
void oa_heat_start(void);
bool oa_heat_is_wanted(void);

/* A large block has been made or resized. */
void oa_heat_note_block(struct oa_extent *extent);

/* The record to fill, or NULL if this sample would not be kept. */
struct oa_sample *oa_sample_open(uint32_t thread);
void oa_sample_add(struct oa_sample *sample, uintptr_t address, size_t bytes);
void oa_sample_close(struct oa_sample *sample);

#endif
