#include "table.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TITLE_WIDTH = 58, CELL_WIDTH = 11, FINDING_WIDTH = 36, GOAL_WIDTH = 26 };

/* Linux names an x86 CPU. Of an Arm it gives the numbers of the maker and the part. */
void print_cpu(void)
{
    static const char *const keys[] = {"model name", "cpu family", "model\t", "CPU implementer",
                                       "CPU part"};
    printf("# %-10s %ld online", "CPUs", sysconf(_SC_NPROCESSORS_ONLN));
    FILE *file = fopen("/proc/cpuinfo", "r");
    char line[PATH_MAX];
    while (file && fgets(line, sizeof line, file) && line[0] != '\n') {
        const char *value = strstr(line, ": ");
        for (size_t index = 0; value && index < sizeof keys / sizeof *keys; index++)
            if (strncmp(line, keys[index], strlen(keys[index])) == 0)
                printf(", %.*s %.*s", (int)strcspn(line, "\t"), line, (int)strcspn(value + 2, "\n"),
                       value + 2);
    }
    if (file)
        fclose(file);
    putchar('\n');
}

void print_heading(const struct peer *peers, size_t count)
{
    printf("\n%-*s", TITLE_WIDTH, "row: work (unit)");
    for (size_t index = 0; index < count; index++)
        printf(" %*s", CELL_WIDTH - 1, peers[index].name);
    printf(" %*s\n", CELL_WIDTH - 1, "spread");
}

static void print_cell(const struct series *series)
{
    if (has_value(series))
        printf(" %*.*f", CELL_WIDTH - 1, median(series) < 100 ? 2 : 0, median(series));
    else
        printf(" %*s", CELL_WIDTH - 1, series->failure ? series->failure : "-");
}

/* The width of the middle half of the samples, so that a reader can tell a noisy run. */
static void print_spread(const struct series *series)
{
    if (has_value(series) && series->count > 1 && median(series) > 0) {
        size_t quarter = series->count / 4;
        double width = series->samples[series->count - 1 - quarter] - series->samples[quarter];
        printf(" %*.0f%%", CELL_WIDTH - 2, 100 * width / median(series));
    }
    putchar('\n');
}

static const struct series *best_of(const struct results *results, unsigned groups)
{
    const struct series *best = NULL;
    for (size_t index = 1; index < results->column_count; index++) {
        const struct series *series = &results->columns[index];
        if (has_value(series) && (series->peer->group & groups) &&
            (!best || median(series) < median(best)))
            best = series;
    }
    return best;
}

static const struct series *reference_of(const struct target *target, const struct results *results)
{
    if (target->kind == TARGET_AT_MOST)
        return &results->columns[0];
    if (target->kind == TARGET_BASELINE)
        return has_value(&results->baseline) ? &results->baseline : NULL;
    return best_of(results, target->groups);
}

static void describe_goal(char *text, const struct target *target, const char *unit)
{
    if (target->kind == TARGET_FASTER)
        snprintf(text, TEXT_SIZE, "target: at least %gx", target->bound);
    else if (target->kind == TARGET_WITHIN || target->kind == TARGET_BASELINE)
        snprintf(text, TEXT_SIZE, "target: at most %gx", target->bound);
    else
        snprintf(text, TEXT_SIZE, "target: at most %g %s", target->bound, unit);
}

/* Returns whether the target is met. */
static bool describe_finding(char *text, const struct target *target, const char *unit, double ours,
                             const struct series *reference)
{
    double theirs = median(reference);
    const char *name = reference->peer->name;
    switch (target->kind) {
    case TARGET_WITHIN:
        snprintf(text, TEXT_SIZE, "%6.2fx %s's", ours / theirs, name);
        return ours <= theirs * target->bound;
    case TARGET_BASELINE:
        snprintf(text, TEXT_SIZE, "%6.2fx the baseline's %.2f %s", ours / theirs, theirs, unit);
        return ours <= theirs * target->bound;
    case TARGET_EXCESS:
        snprintf(text, TEXT_SIZE, "%+6.2f %s beside %s", ours - theirs, unit, name);
        return ours - theirs <= target->bound;
    case TARGET_AT_MOST:
        snprintf(text, TEXT_SIZE, "%6.2f %s", ours, unit);
        return ours <= target->bound;
    default:
        snprintf(text, TEXT_SIZE, "%6.2fx the speed of %s", theirs / ours, name);
        return theirs >= ours * target->bound;
    }
}

static void print_target(const struct row *row, const struct target *target,
                         const struct results *results, struct tally *tally)
{
    const struct series *ours = &results->columns[0];
    const struct series *reference = reference_of(target, results);
    bool comparable = has_value(ours) && reference;
    char finding[TEXT_SIZE];
    snprintf(finding, sizeof finding, "  %s", has_value(ours) ? "no peer's figure" : "no figure");
    bool met = comparable && describe_finding(finding, target, row->unit, median(ours), reference);

    if (target->kind == TARGET_COMPARE) {
        if (comparable)
            printf("    %s\n", finding);
        return;
    }
    /* Our own failure misses a target; only the want of a peer leaves it open. */
    bool unjudged = has_value(ours) && !reference && target->kind != TARGET_BASELINE;
    const char *verdict = "MISSED";
    if (met) {
        verdict = "met";
        tally->met++;
    } else if (unjudged) {
        verdict = "n/a";
        tally->unjudged++;
    } else {
        tally->missed++;
    }
    char goal[TEXT_SIZE];
    describe_goal(goal, target, row->unit);
    printf("    %-*s %-*s %s\n", FINDING_WIDTH, finding, GOAL_WIDTH, goal, verdict);
}

void print_row(const struct row *row, const struct results *results, struct tally *tally)
{
    char title[TEXT_SIZE];
    snprintf(title, sizeof title, "%s: %s (%s)", row->name, row->title, row->unit);
    printf("%-*s", TITLE_WIDTH, title);
    for (size_t index = 0; index < results->column_count; index++)
        print_cell(&results->columns[index]);
    print_spread(&results->columns[0]);

    for (size_t index = 0; index < MAX_TARGETS && row->targets[index].kind != TARGET_NONE; index++)
        print_target(row, &row->targets[index], results, tally);
    for (size_t index = 0; index < results->column_count; index++) {
        const struct series *series = &results->columns[index];
        if (series->note[0])
            printf("      %s: %s\n", series->peer->name, series->note);
    }
    if (results->baseline.failure)
        printf("      baseline: %s %s\n", results->baseline.failure, results->baseline.note);
}

void print_tally(const struct tally *tally)
{
    printf("\nTargets: %u met, %u missed, %u with no peer to compare with\n", tally->met,
           tally->missed, tally->unjudged);
}
