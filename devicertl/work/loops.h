/* Static schedules. The compiler numbers a loop's iterations one apart, from zero.
 *
 * In a combined `distribute parallel for`, clang gives each thread its own copy of the team's
 * lastprivate variables. The thread that runs the last iteration writes its own copy, and every
 * thread that the distribution calls the last then writes its copy out. So only one may be called
 * that, before the inner schedule is known, and it must come to run the last iteration. That one is
 * the block's first thread. Where the schedule gives the iteration to another thread number, the
 * two threads trade numbers for the team's final chunk. */
#ifndef OA_DEVICERTL_WORK_LOOPS_H
#define OA_DEVICERTL_WORK_LOOPS_H

#include "team/place.h"

/* In iterations from the loop's first. An empty one starts at the loop's end. */
struct oa_share {
    uint64_t start, length;
    uint64_t stride; /* to the next piece, or to the end if there is none */
    bool has_last;
};

/* One thread calls it, before a barrier. */
void oa_loops_start(void);

/* Here and below, a CHUNK of zero makes one piece for each, and COUNT is not zero. */
struct oa_share oa_share_of(struct oa_place place, uint64_t count, uint64_t chunk);

/* The share of the caller's team, and the caller's own in a loop of the innermost region. */
struct oa_share oa_team_share(uint64_t first, uint64_t count, uint64_t chunk);
struct oa_share oa_thread_share(uint64_t first, uint64_t count, uint64_t chunk);

/* clang starts a parallel region for each chunk of a combined loop, which by default has one
 * iteration for each thread. Nothing runs between them and no chunk depends on another, so the
 * first one's region stays open for the rest, with no barrier, and oa_distribute_end closes it.
 * All threads call oa_region_opened after the barrier that opens an outermost region. */
void oa_region_opened(uint32_t threads);
bool oa_region_spans_chunks(void);
void oa_distribute_end(void);

/* All threads call it at the start of a loop of the outermost region, which ends before END. */
void oa_await_earlier_chunks(uint64_t end);

/* The caller's place for a loop of the innermost region. It may trade numbers. */
struct oa_place oa_place_in_loop(uint64_t first, uint64_t count, uint64_t chunk);

/* Whether a loop of the outermost region, which ends before END, is such a final chunk. */
bool oa_is_final_chunk(uint64_t end);

/* The number that the program sees for the caller in the outermost region. */
uint32_t oa_thread_number(void);

/* Between these, one thread gets all of a loop: lanes in lockstep cannot wait for each other. */
void oa_doacross_start(void);
void oa_doacross_end(void);
bool oa_is_in_doacross(void);

#endif
