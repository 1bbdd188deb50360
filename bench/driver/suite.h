/* What a benchmark tells the driver: the libraries to compare, and the rows of its table.
 *
 * Every sample is a fresh process of the suite's worker, with one library preloaded:
 *
 *     LD_PRELOAD=LIBRARY WORKER PEER-ARGUMENTS [ROW-ARGUMENTS]
 *
 * The worker answers on stdout in lines of "KEY TEXT". Without row arguments it gives only the
 * first.
 *
 *     library PATH        the file that serves the measured calls
 *     value NUMBER        the result, in the row's unit; less is better
 *     exact NUMBER        in place of a value: one that every run would give, so none follows
 *     unavailable REASON  in place of a value: this library cannot do this work
 *     note TEXT           something that a reader of the figure has to know */
#ifndef BENCH_SUITE_H
#define BENCH_SUITE_H

#include <stddef.h>

enum { MAX_PEERS = 16, MAX_TARGETS = 2 };

struct peer {
    const char *name;      /* heads its column; --NAME PATH adds another build of it */
    const char *library;   /* a soname or a path */
    const char *behind;    /* preloaded after the library where it is installed, or NULL */
    const char *arguments; /* tells the worker how to call it */
    unsigned group;        /* one bit, by which rows and targets name it */
};

enum target_kind {
    TARGET_NONE,
    TARGET_FASTER,   /* the best of the groups, divided by ours, is at least the bound */
    TARGET_WITHIN,   /* ours, divided by the best of the groups, is at most the bound */
    TARGET_EXCESS,   /* ours, less the best of the groups, is at most the bound */
    TARGET_BASELINE, /* ours, divided by ours on the row's baseline, is at most the bound */
    TARGET_AT_MOST,  /* ours is at most the bound */
    TARGET_COMPARE   /* the ratio of TARGET_FASTER, with no bound */
};

struct target {
    enum target_kind kind;
    double bound;
    unsigned groups;
};

struct row {
    const char *name;
    const char *title;
    const char *unit;
    const char *arguments;
    unsigned groups; /* the peers that run it beside ours */
    struct target targets[MAX_TARGETS];
    const char *baseline; /* the arguments of the run that TARGET_BASELINE compares with */
};

struct suite {
    const char *worker;
    const struct peer *peers; /* the first is ours */
    size_t peer_count;
    const struct row *rows;
    size_t row_count;
    /* Another library of ours, or NULL. It takes the first column of the rows that name its group.
     */
    const struct peer *second_library;
};

/* Parses the command line, runs the suite and returns the exit status. */
int run_suite(const struct suite *suite, int argc, char **argv);

#endif
