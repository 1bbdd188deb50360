/* The driver's command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "measure.h"

enum { PEER_NAME_SIZE = 32 };

struct options {
    struct worker worker;
    struct peer peers[MAX_PEERS]; /* the suite's, then those given by path */
    char added_names[MAX_PEERS][PEER_NAME_SIZE];
    size_t peer_count;
    const char *chosen_rows; /* patterns, separated by commas */
    const char *chosen_peers;
    size_t repetitions;
    bool commands_only;
};

/* Exits after --help, --list or a mistake. */
void parse_options(struct options *options, const struct suite *suite, int argc, char **argv);

bool is_chosen(const char *patterns, const char *name);

#endif
