#include "offload/map/steps.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Whether the word that ends before END is a name, and no number such as 2U. */
static bool name_ends_at(const char *start, const char *end)
{
    const char *first = end;
    while (first > start && is_in_word(first[-1]))
        first--;
    return first < end && !isdigit((unsigned char)*first);
}

static void read_step(const char *start, const char *end, struct oa_step *step)
{
    char *rest;
    if (start == end)
        return;
    for (const char *at = start + 1; at <= end; at++)
        step->has_variable |= !is_in_word(*at) && name_ends_at(start, at);
    const char *number = start + strspn(start, "(");
    uint64_t value = strtoull(number, &rest, 10);
    step->value = isdigit((unsigned char)*number) && rest + strspn(rest, "UL)") == end ? value : 0;
}

/* Reads from the bracket at START to its partner, and returns that. The compiler prints a section's
 * colons without spaces, and that of ?: with them. */
static const char *read_subscript(const char *start, struct oa_step *step)
{
    const char *at = start + 1, *second_colon = NULL;
    *step = (struct oa_step){.value = 1};
    for (int depth = 1, colons = 0; *at && *at != ';'; at++) {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        if (depth == 0)
            break;
        if (*at != ':' || depth != 1 || at[1] == ' ')
            continue;
        if (at[1] == ':')
            at++; /* C++'s scope */
        else if (++colons == 1)
            step->is_single = strncmp(at, ":1:", 3) == 0;
        else
            second_colon = at;
    }
    if (second_colon)
        read_step(second_colon + 1, at, step);
    return at;
}

struct oa_steps oa_steps_in(const char *name)
{
    struct oa_steps steps;
    for (int i = 0; i < OA_MAX_STEPS; i++)
        steps.from_last[i] = (struct oa_step){.value = 1};
    for (const char *at = name ? name + (*name == ';') : ""; *at && *at != ';';) {
        if (*at != '[') {
            at++;
            continue;
        }
        memmove(steps.from_last + 1, steps.from_last, sizeof steps - sizeof *steps.from_last);
        at = read_subscript(at, steps.from_last);
    }
    return steps;
}
