/* Runs the worker and gathers its samples. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "suite.h"

#include <limits.h>
#include <stdbool.h>

enum { MAX_REPETITIONS = 101, TEXT_SIZE = 160, COMMAND_SIZE = 3 * PATH_MAX };

/* One library on one piece of work. */
struct series {
    const struct peer *peer; /* NULL where a peer does not run the row */
    const char *arguments;
    double samples[MAX_REPETITIONS]; /* ascending */
    size_t count;
    bool exact;          /* another sample would be the same */
    const char *failure; /* one word for the table's cell, or NULL */
    char note[TEXT_SIZE];
    char library[PATH_MAX];
};

struct worker {
    const char *path;
    const char *milliseconds; /* how long a sample runs */
    const char *settings;     /* the user's, for every sample */
};

/* Adds one sample, or sets the failure. A series that has failed is left alone. */
void measure(const struct worker *worker, struct series *series);

/* Whether the peer's library loads and serves the calls; series->library is then its path. */
bool probe(const struct worker *worker, struct series *series);

/* The shell command that repeats one sample. */
void print_command(const struct worker *worker, const struct series *series);

bool has_value(const struct series *series);
double median(const struct series *series);

#endif
