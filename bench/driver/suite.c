#include "suite.h"

#include "options.h"
#include "table.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_installed(const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    return handle && dlclose(handle) == 0;
}

/* Keeps the chosen peers whose libraries really serve the worker, and says which files those are.
 */
static bool find_peers(struct options *options)
{
    size_t kept = 0;
    for (size_t index = 0; index < options->peer_count; index++) {
        struct peer peer = options->peers[index];
        if (index > 0 && !is_chosen(options->chosen_peers, peer.name))
            continue;
        if (peer.behind && !is_installed(peer.behind))
            peer.behind = NULL;
        struct series series = {.peer = &peer};
        char path[PATH_MAX];
        if (!probe(&options->worker, &series) || !realpath(series.library, path)) {
            printf("# %-10s left out: %s is missing or unusable (%s)\n", peer.name, peer.library,
                   series.note);
            if (index == 0)
                return false;
            continue;
        }
        printf("# %-10s %s%s%s\n", peer.name, path, peer.behind ? ", in front of " : "",
               peer.behind ? peer.behind : "");
        options->peers[kept++] = peer;
    }
    options->peer_count = kept;
    return true;
}

static void plan_row(const struct suite *suite, const struct options *options,
                     const struct row *row, struct results *results)
{
    *results = (struct results){.column_count = options->peer_count};
    for (size_t index = 0; index < options->peer_count; index++) {
        if (index == 0 || (options->peers[index].group & row->groups))
            results->columns[index].peer = &options->peers[index];
        results->columns[index].arguments = row->arguments;
    }
    if (suite->second_library && (suite->second_library->group & row->groups))
        results->columns[0].peer = suite->second_library;
    if (row->baseline)
        results->baseline =
            (struct series){.peer = results->columns[0].peer, .arguments = row->baseline};
}

/* The libraries take turns, so that a change in the machine's load falls on all of them. */
static void measure_row(const struct options *options, struct results *results)
{
    for (size_t repetition = 0; repetition < options->repetitions; repetition++) {
        measure(&options->worker, &results->baseline);
        for (size_t index = 0; index < results->column_count; index++)
            measure(&options->worker, &results->columns[index]);
    }
}

static void print_commands(const struct options *options, const struct row *row,
                           const struct results *results)
{
    printf("# %s\n", row->name);
    for (size_t index = 0; index < results->column_count; index++)
        if (results->columns[index].peer)
            print_command(&options->worker, &results->columns[index]);
    if (results->baseline.peer)
        print_command(&options->worker, &results->baseline);
}

int run_suite(const struct suite *suite, int argc, char **argv)
{
    static struct options options;
    static struct results results;
    parse_options(&options, suite, argc, argv);
    if (!find_peers(&options))
        return EXIT_FAILURE;

    if (!options.commands_only) {
        print_cpu();
        printf("# Medians of %zu samples; less is better. The spread is that of %s's samples.\n",
               options.repetitions, options.peers[0].name);
        print_heading(options.peers, options.peer_count);
    }
    struct tally tally = {0};
    for (size_t index = 0; index < suite->row_count; index++) {
        const struct row *row = &suite->rows[index];
        if (!is_chosen(options.chosen_rows, row->name))
            continue;
        plan_row(suite, &options, row, &results);
        if (options.commands_only) {
            print_commands(&options, row, &results);
        } else {
            measure_row(&options, &results);
            print_row(row, &results, &tally);
        }
    }
    if (!options.commands_only)
        print_tally(&tally);
    return EXIT_SUCCESS;
}
