/* The compiler passes a record for each dimension, outermost first, and then one for the element:
 * {0, 1, its size}. It leaves out three things, which are worked out here as far as they can be:
 * how many records there are, how long a row is, and where a struct's member lies. */
#include "offload/map/strided.h"

#include <ctype.h>
#include <string.h>

/* ---- Steps that only the item's name shows, and so only with -g ---- */

/* A bit for each subscript that has a step other than 1, the last subscript's lowest. */
struct steps {
    uint64_t any, not_literal;
};

/* The compiler prints a section's colons without spaces, and that of ?: with them. */
static struct steps steps_in(const char *name)
{
    struct steps steps = {0, 0};
    int depth = 0, colons = 0;
    bool is_single = false;
    for (const char *at = name ? name + (*name == ';') : ""; *at && *at != ';'; at++) {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        if (*at == '[' && depth == 1) {
            steps = (struct steps){steps.any << 1, steps.not_literal << 1};
            colons = 0;
        }
        if (*at != ':' || depth != 1 || at[1] == ' ')
            continue;
        if (at[1] == ':' && at[2] && !isdigit((unsigned char)at[2])) {
            at++; /* C++'s scope */
        } else if (++colons == 1) {
            is_single = strncmp(at, ":1:", 3) == 0;
        } else if (at[1] != ']' && strncmp(at, ":1]", 3) != 0) {
            steps.any |= 1;
            steps.not_literal |= !is_single && !isdigit((unsigned char)at[1]);
        }
    }
    return steps;
}

void oa_strided_check_plain(const struct oa_construct *construct, const struct oa_item *item)
{
    if (steps_in(item->name).not_literal)
        OA_REFUSE_ITEM(construct, "cannot update", item,
                       ": the compiler drops a step that is not a constant; update the elements "
                       "in a loop");
}

static void check_outer_steps(const struct oa_construct *construct, const struct oa_item *item,
                              const struct oa_stride *strides, int dimensions)
{
    uint64_t steps = steps_in(item->name).any;
    for (int i = 0; i + 1 < dimensions; i++)
        if (strides[i].start != 0 && (steps >> (dimensions - 1 - i) & 1))
            OA_REFUSE_ITEM(construct, "cannot update", item,
                           ": in an outer dimension, the compiler cannot pass both a start and a "
                           "step; go through a pointer to the first row");
}

/* ---- Decoding ---- */

/* SIZE is the number of records, unless the innermost count is a variable: then it is that count in
 * bytes. Gives zero if no record fits either reading. */
static int count_dimensions(const struct oa_stride *strides, uint64_t size)
{
    for (int last = 1; last <= OA_MAX_DIMENSIONS; last++)
        if (strides[last].start == 0 && strides[last].count == 1 &&
            (size == (uint64_t)last + 1 || size == strides[last - 1].count * strides[last].stride))
            return last;
    return 0;
}

/* A member comes with the base of its struct and no offset. But its parent's item begins at the
 * first element of the lowest member, which is this one if no other can be. */
static uintptr_t first_of_member(const struct oa_construct *construct,
                                 const struct oa_clauses *clauses, uint32_t index)
{
    uint64_t parent = clauses->types[index] >> OA_MAP_PARENT_SHIFT;
    bool is_lowest = parent <= index;
    for (uint32_t i = 0; is_lowest && i < clauses->count; i++)
        if (i != index && clauses->types[i] >> OA_MAP_PARENT_SHIFT == parent)
            is_lowest = !(clauses->types[i] & OA_MAP_STRIDED) &&
                        clauses->begins[i] != clauses->begins[parent - 1];
    if (!is_lowest)
        OA_REFUSE_ITEM(construct, "cannot update", &construct->items[index],
                       ": the compiler does not say where this strided member lies; give it a "
                       "directive of its own");
    return (uintptr_t)clauses->begins[parent - 1];
}

/* A start counts rows, while a stride includes the step. Only the innermost row size is known, so
 * an outer step is taken to be 1. */
static uintptr_t first_of_array(uintptr_t base, const struct oa_stride *strides, int dimensions)
{
    for (int i = 0; i < dimensions; i++)
        base += strides[i].start * strides[i + 1 < dimensions ? i : dimensions].stride;
    return base;
}

void oa_strided_decode(struct oa_construct *construct, const struct oa_clauses *clauses,
                       uint32_t index)
{
    struct oa_item *item = &construct->items[index];
    const struct oa_stride *strides = clauses->begins[index];
    int dimensions = count_dimensions(strides, item->size);
    item->begin = item->base;
    item->size = 0;
    item->role = OA_ASIDE;
    if (dimensions == 0)
        OA_REFUSE_ITEM(construct, "cannot update", item,
                       ": it has more than %d dimensions, or is described in an unknown way",
                       OA_MAX_DIMENSIONS);

    unsigned __int128 span = strides[dimensions].stride;
    for (int i = 0; i < dimensions; i++) {
        if (strides[i].count == 0)
            return;
        span += (unsigned __int128)(strides[i].count - 1) * strides[i].stride;
        if (strides[i].count > INT64_MAX || span > INT64_MAX)
            OA_REFUSE_ITEM(construct, "cannot update", item, ": a length is negative or too large");
    }
    if (item->type >> OA_MAP_PARENT_SHIFT) {
        item->begin = first_of_member(construct, clauses, index);
    } else {
        check_outer_steps(construct, item, strides, dimensions);
        item->begin = first_of_array(item->base, strides, dimensions);
    }
    item->size = oa_min((size_t)span, UINTPTR_MAX - item->begin);
    item->strides = strides;
    item->dimensions = (uint8_t)dimensions;
    item->role = OA_DATA;
}

/* ---- Walking ---- */

struct oa_runs oa_runs_of(const struct oa_item *item)
{
    struct oa_runs runs = {.strides = item->strides, .dimensions = item->dimensions};
    size_t size = item->strides[item->dimensions].stride;
    while (runs.dimensions > 0 && item->strides[runs.dimensions - 1].stride == size)
        size *= item->strides[--runs.dimensions].count;
    runs.next = oa_range_at(item->begin, size);
    return runs;
}

bool oa_runs_next(struct oa_runs *runs, struct oa_range *run)
{
    if (runs->dimensions < 0)
        return false;
    *run = runs->next;
    uintptr_t begin = run->begin;
    int i = runs->dimensions - 1;
    for (; i >= 0 && ++runs->indices[i] == runs->strides[i].count; i--) {
        begin -= (runs->indices[i] - 1) * runs->strides[i].stride;
        runs->indices[i] = 0;
    }
    if (i < 0)
        runs->dimensions = -1;
    else
        runs->next = oa_range_at(begin + runs->strides[i].stride, oa_range_size(*run));
    return true;
}
