/* The lists that hold pending blocks: by age, by stream and by size, and the spare records.
 *
 * Each function takes the lists' lock, and calls its TEST with that held. A test may poll a driver,
 * but never waits for one. A forked child never takes the lock, so it may be held across a fork. */
#ifndef OA_GPU_PENDING_H
#define OA_GPU_PENDING_H

#include "gpu/stream.h"
#include "heap/block.h"

/* Streams whose ids have the same hash share a queue, which only delays their blocks. */
enum { OA_PENDING_QUEUE_BITS = 6, OA_PENDING_QUEUES = 1 << OA_PENDING_QUEUE_BITS };

/* A close fit is larger by at most one part in 2^OA_PENDING_STEP_BITS. */
enum { OA_PENDING_STEP_BITS = 3 };

struct oa_pending {
    struct oa_block block;
    struct oa_event event;
    uint64_t stream;
    uint64_t number; /* among the blocks that have entered, from 1 */
    uint64_t covers; /* the event is later than those of its stream's blocks up to this number */
    bool has_failed;
    struct oa_list by_age; /* or among the spares, or in a list of TAKEN records */
    struct oa_list in_queue, by_fit;
};

typedef bool oa_pending_test(struct oa_pending *pending, const void *context);

/* The first call of oa_pending_take_spare opens the lists. Nothing else may be called before. */
bool oa_pending_is_open(void);

/* A record with an event for the same device as EVENT, or NULL. */
struct oa_pending *oa_pending_take_spare(const struct oa_event *event);
void oa_pending_keep_spare(struct oa_pending *pending);
void oa_pending_take_spares(struct oa_list *taken);

/* How many blocks have entered so far. It takes no lock. */
uint64_t oa_pending_entered(void);

/* Gives the block its number, and returns that. */
uint64_t oa_pending_enter(struct oa_pending *pending);

/* Whether all pending blocks are in STREAM's queue, and are fewer than COUNT with fewer than BYTES.
 */
bool oa_pending_are_few(uint64_t stream, size_t count, size_t bytes);

bool oa_pending_holds_any(oa_pending_test *test, const void *context);

/* Takes from the next COUNT queues in turn, oldest first, up to a block that fails the test. If
 * the newest passes too, the blocks that it covers are taken without a test. */
void oa_pending_take_heads(unsigned count, oa_pending_test *test, const void *context,
                           struct oa_list *taken);

/* Takes the oldest blocks that pass the test, until they have BYTES. */
void oa_pending_take_oldest(size_t bytes, oa_pending_test *test, const void *context,
                            struct oa_list *taken);

/* Enters the blocks again, as the oldest. */
void oa_pending_put_back(struct oa_list *taken);

struct oa_fit {
    uint64_t stream, owner;
    size_t least, most; /* bytes */
};

/* Takes one of the newest blocks that fit and pass the test. NULL if a short search finds none. */
struct oa_pending *oa_pending_take_fit(const struct oa_fit *fit, oa_pending_test *test,
                                       const void *context);

#endif
