/* Where the calling thread is in the nest of parallel regions, and its control variables there. */
#ifndef OA_DEVICERTL_TEAM_PLACE_H
#define OA_DEVICERTL_TEAM_PLACE_H

#include "team/team.h"

/* In the innermost region. */
struct oa_place {
    uint32_t number, threads;
};

struct oa_place oa_place(void);
uint32_t oa_level(void);

/* Tasks and regions nest on their thread, so this tells the live tasks of one thread apart. */
uint32_t oa_task_depth(void);

/* Among the threads of the innermost region. */
void oa_barrier(void);

const volatile struct oa_controls *oa_controls(void);

/* In a parallel region this gives the thread a copy of its own first. */
volatile struct oa_controls *oa_controls_to_change(void);

/* Drops that copy and the like, at the end of the outermost region. */
void oa_leave_region(void);

#endif
