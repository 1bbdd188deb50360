/* The lists that hold parked blocks: by age, by stream and by size, and the spare records.
 *
 * Each function takes the lot's lock, and calls its TEST with that held. A test may poll a driver,
 * but never waits for one. A forked child never takes the lock, so it may be held across a fork. */
#ifndef OA_HEAP_LOT_H
#define OA_HEAP_LOT_H

#include "heap/block.h"
#include "machine/stream.h"

/* Streams whose ids have the same hash share a queue, which only delays their blocks. */
enum { OA_LOT_QUEUE_BITS = 6, OA_LOT_QUEUES = 1 << OA_LOT_QUEUE_BITS };

/* A close fit is larger by at most one part in 2^OA_LOT_STEP_BITS. */
enum { OA_LOT_STEP_BITS = 3 };

struct oa_parked {
    struct oa_block block;
    struct oa_marker marker;
    uint64_t stream;
    bool has_failed;
    struct oa_list by_age; /* or among the spares, or in a list of TAKEN records */
    struct oa_list in_queue, by_fit;
};

typedef bool oa_parked_test(struct oa_parked *parked, const void *context);

/* The first call of oa_lot_take_spare opens the lot. Nothing else may be called before. */
bool oa_lot_is_open(void);

/* A record with a marker for the same device as MARKER, or NULL. */
struct oa_parked *oa_lot_take_spare(const struct oa_marker *marker);
void oa_lot_keep_spare(struct oa_parked *parked);
void oa_lot_take_spares(struct oa_list *taken);

/* Returns how many blocks have entered so far. */
unsigned oa_lot_enter(struct oa_parked *parked);

bool oa_lot_holds_any(oa_parked_test *test, const void *context);

/* Takes from the next COUNT queues in turn, oldest first, up to a block that fails the test. */
void oa_lot_take_heads(unsigned count, oa_parked_test *test, const void *context,
                       struct oa_list *taken);

/* Takes the oldest blocks that pass the test, until they have BYTES. */
void oa_lot_take_oldest(size_t bytes, oa_parked_test *test, const void *context,
                        struct oa_list *taken);

/* Enters the blocks again, as the oldest. */
void oa_lot_put_back(struct oa_list *taken);

struct oa_fit {
    uint64_t stream, owner;
    size_t least, most; /* bytes */
};

/* Takes one of the newest blocks that fit and pass the test. NULL if a short search finds none. */
struct oa_parked *oa_lot_take_fit(const struct oa_fit *fit, oa_parked_test *test,
                                  const void *context);

#endif
