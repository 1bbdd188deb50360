/* Each thread's data-sharing stack, for the variables that other threads may reach. */
#ifndef OA_DEVICERTL_TEAM_FRAMES_H
#define OA_DEVICERTL_TEAM_FRAMES_H

#include "arch/arch.h"

/* All threads call it, before a barrier. */
void oa_frames_start(void);

/* Aligned to 16 bytes. It stops the kernel rather than give NULL. */
void *oa_frame_push(size_t size);

/* For the thread's latest frame, with the size that was asked for. */
void oa_frame_pop(void *frame, size_t size);

#endif
