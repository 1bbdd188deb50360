/* Prints the figures and judges the targets. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "measure.h"

struct results {
    struct series columns[MAX_PEERS]; /* the first is ours */
    size_t column_count;
    struct series baseline;
};

struct tally {
    unsigned met;
    unsigned missed;
    unsigned unjudged;
};

void print_cpu(void);
void print_heading(const struct peer *peers, size_t count);
void print_row(const struct row *row, const struct results *results, struct tally *tally);
void print_tally(const struct tally *tally);

#endif
