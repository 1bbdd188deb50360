#include "options.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, DEFAULT_REPETITIONS = 7, MAX_MILLISECONDS = 600000 };

static _Noreturn void refuse(const char *problem, const char *text)
{
    fprintf(stderr, "%s: %s '%s'; try --help\n", program_invocation_short_name, problem, text);
    exit(EXIT_USAGE);
}

static _Noreturn void print_help(const struct suite *suite, const struct options *options)
{
    printf("Usage: %s [OPTION]...\n"
           "  --rows A,B         run only these rows; * is a wildcard\n"
           "  --peers A,B        compare only with these columns, or with 'none'\n"
           "  --repetitions N    samples behind each figure (%d)\n"
           "  --milliseconds N   length of a sample (%s)\n"
           "  --settings 'A B'   give these to the worker too; its --help lists them\n"
           "  --list             name the rows\n"
           "  --commands         print each sample's command and do not run it\n"
           "  --%s PATH    measure this build in place of the one just made\n",
           program_invocation_short_name, DEFAULT_REPETITIONS, options->worker.milliseconds,
           suite->peers[0].name);
    for (size_t index = 1; index < suite->peer_count; index++)
        printf("  --%s PATH%*s add a column for this build; may be repeated\n",
               suite->peers[index].name, 11 - (int)strlen(suite->peers[index].name), "");
    exit(EXIT_SUCCESS);
}

static _Noreturn void list_rows(const struct suite *suite)
{
    for (size_t index = 0; index < suite->row_count; index++)
        printf("%-16s %s\n", suite->rows[index].name, suite->rows[index].title);
    exit(EXIT_SUCCESS);
}

bool is_chosen(const char *patterns, const char *name)
{
    while (*patterns) {
        char pattern[TEXT_SIZE];
        size_t length = strcspn(patterns, ",");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ',');
    }
    return false;
}

/* A misspelt name would otherwise just leave its row or column out. */
static void check_choice(const char *patterns, const struct suite *suite,
                         const struct options *options, bool of_rows)
{
    while (*patterns) {
        char pattern[TEXT_SIZE];
        size_t length = strcspn(patterns, ",");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        bool known = !of_rows && strcmp(pattern, "none") == 0;
        for (size_t index = 0; index < (of_rows ? suite->row_count : options->peer_count); index++)
            known |=
                is_chosen(pattern, of_rows ? suite->rows[index].name : options->peers[index].name);
        if (!known)
            refuse(of_rows ? "no row matches" : "no peer matches", pattern);
        patterns += length + (patterns[length] == ',');
    }
}

static size_t parse_count(const char *text, size_t most)
{
    char *end = NULL;
    size_t count = strtoul(text, &end, 10);
    if (*end || count < 1 || count > most)
        refuse("not a count in range:", text);
    return count;
}

static void add_build(struct options *options, const struct suite *suite, const char *option,
                      const char *path)
{
    size_t family = 0;
    while (family < suite->peer_count && strcmp(option + 2, suite->peers[family].name) != 0)
        family++;
    if (family == suite->peer_count)
        refuse("unknown option", option);
    if (strchr(path, '/') && access(path, R_OK) != 0)
        refuse("cannot read", path);
    if (family == 0) {
        options->peers[0].library = path;
        return;
    }
    if (options->peer_count == MAX_PEERS)
        refuse("too many peers at", path);

    struct peer build = suite->peers[family];
    unsigned number = 1;
    for (size_t index = 0; index < options->peer_count; index++)
        number += options->peers[index].group == build.group;
    char *name = options->added_names[options->peer_count];
    snprintf(name, PEER_NAME_SIZE, "%s-%u", build.name, number);
    build.name = name;
    build.library = path;
    options->peers[options->peer_count++] = build;
}

static void set_option(struct options *options, const struct suite *suite, const char *option,
                       const char *value)
{
    if (strcmp(option, "--rows") == 0) {
        options->chosen_rows = value;
    } else if (strcmp(option, "--peers") == 0) {
        options->chosen_peers = value;
    } else if (strcmp(option, "--repetitions") == 0) {
        options->repetitions = parse_count(value, MAX_REPETITIONS);
    } else if (strcmp(option, "--milliseconds") == 0) {
        parse_count(value, MAX_MILLISECONDS);
        options->worker.milliseconds = value;
    } else if (strcmp(option, "--settings") == 0) {
        options->worker.settings = value;
    } else {
        add_build(options, suite, option, value);
    }
}

void parse_options(struct options *options, const struct suite *suite, int argc, char **argv)
{
    *options = (struct options){.worker = {suite->worker, "40", ""},
                                .peer_count = suite->peer_count,
                                .chosen_rows = "*",
                                .chosen_peers = "*",
                                .repetitions = DEFAULT_REPETITIONS};
    memcpy(options->peers, suite->peers, suite->peer_count * sizeof *suite->peers);

    for (int index = 1; index < argc; index++) {
        const char *option = argv[index];
        if (strcmp(option, "--help") == 0)
            print_help(suite, options);
        else if (strcmp(option, "--list") == 0)
            list_rows(suite);
        else if (strcmp(option, "--commands") == 0)
            options->commands_only = true;
        else if (strncmp(option, "--", 2) != 0 || index + 1 == argc)
            refuse("expected an option and its value at", option);
        else
            set_option(options, suite, option, argv[++index]);
    }
    check_choice(options->chosen_rows, suite, options, true);
    check_choice(options->chosen_peers, suite, options, false);
}
