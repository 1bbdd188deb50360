/* Dividing a loop's iterations. The compiler numbers them one apart. */
#ifndef OA_DEVICERTL_WORK_LOOPS_H
#define OA_DEVICERTL_WORK_LOOPS_H

#include "team/place.h"

/* In iterations from the loop's first. An empty one starts at the loop's end. */
struct oa_share {
    uint64_t start, length;
    uint64_t stride; /* to the next piece, or to the end if there is none */
    bool has_last;
};

/* A static schedule, in which a CHUNK of zero makes one piece for each. COUNT is not zero. */
struct oa_share oa_share_of(struct oa_place place, uint64_t count, uint64_t chunk);

/* The caller's share of a static loop of the innermost region. */
struct oa_share oa_thread_share(uint64_t count, uint64_t chunk);

/* All threads of the innermost region start a loop, and ask for pieces until they get false. */
void oa_loop_start(enum oa_schedule schedule, bool is_ordered, uint64_t first, uint64_t count,
                   uint64_t chunk);

/* Here a start counts from zero. A piece may be empty. */
bool oa_loop_next(struct oa_share *piece);

/* Between these, one thread gets all of a loop: lanes in lockstep cannot wait for each other. */
void oa_doacross_start(void);
void oa_doacross_end(void);

#endif
