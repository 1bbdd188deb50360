/* Churn: a fixed number of blocks are live, and each round replaces a random one. Sizes are spread
 * evenly over the octaves from 256 B to 64 MiB. */
#ifndef BENCH_GPU_CHURN_H
#define BENCH_GPU_CHURN_H

#include "../../tests/stand_in/stand_in.h"
#include "contenders.h"

struct churn {
    size_t live_bytes; /* on average */
    size_t rounds;     /* that are measured, after as many that are not */
    unsigned seed;
    const struct stand_in *stand_in; /* or NULL */
};

struct churn_figures {
    double nanoseconds;   /* for a free and an allocation */
    double reserved_over; /* percent by which the peak of reserved bytes passes that of live ones */
    double calls;         /* of a stand-in, per 1,000 allocations */
};

struct churn_figures run_churn(const struct churn *churn, const struct contender *contender);

#endif
