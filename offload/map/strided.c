/* The compiler passes a record for each dimension, outermost first, and then one for the element:
 * {0, 1, its size}. It leaves out three things, which are worked out here as far as they can be:
 * how many records there are, how long a row is, and where a struct's member lies. */
#include "offload/map/strided.h"

#include "offload/map/steps.h"

const char *oa_strided_check_plain(const struct oa_item *item)
{
    struct oa_steps steps = oa_steps_in(item->name);
    for (size_t i = 0; i < OA_COUNT(steps.from_last); i++)
        if (steps.from_last[i].has_variable && !steps.from_last[i].is_single)
            return "the compiler drops a step that is not a constant; update the elements in a "
                   "loop";
    return NULL;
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
static const char *locate_member(struct oa_item *item, const struct oa_clauses *clauses,
                                 uint32_t index)
{
    uint64_t parent = clauses->types[index] >> OA_MAP_PARENT_SHIFT;
    bool is_lowest = parent <= index;
    for (uint32_t i = 0; is_lowest && i < clauses->count; i++)
        if (i != index && clauses->types[i] >> OA_MAP_PARENT_SHIFT == parent)
            is_lowest = !(clauses->types[i] & OA_MAP_STRIDED) &&
                        clauses->begins[i] != clauses->begins[parent - 1];
    if (!is_lowest)
        return "the compiler does not say where this strided member lies; give it a directive of "
               "its own";
    item->begin = (uintptr_t)clauses->begins[parent - 1];
    return NULL;
}

/* A start counts rows, while a stride includes the step. Only the innermost row's size is passed,
 * so that of an outer row takes the step in the item's name. */
static const char *locate_section(struct oa_item *item, const struct oa_stride *strides,
                                  int dimensions)
{
    struct oa_steps steps = oa_steps_in(item->name);
    uintptr_t first = item->base + strides[dimensions - 1].start * strides[dimensions].stride;
    for (int i = 0; i + 1 < dimensions; i++) {
        uint64_t step = steps.from_last[dimensions - 1 - i].value;
        if (strides[i].start == 0)
            continue;
        if (step == 0 || strides[i].stride % step != 0)
            return "in an outer dimension, the compiler cannot pass both a start and a step that "
                   "is not a plain number; go through a pointer to the first row";
        first += strides[i].start * (strides[i].stride / step);
    }
    item->begin = first;
    return NULL;
}

const char *oa_strided_decode(struct oa_item *item, const struct oa_clauses *clauses,
                              uint32_t index)
{
    const struct oa_stride *strides = clauses->begins[index];
    int dimensions = count_dimensions(strides, item->size);
    item->begin = item->base;
    item->size = 0;
    item->role = OA_ASIDE;
    _Static_assert(OA_MAX_DIMENSIONS == 15 && (int)OA_MAX_DIMENSIONS <= (int)OA_MAX_STEPS, "below");
    if (dimensions == 0)
        return "it has more than 15 dimensions, or is described in an unknown way";

    unsigned __int128 span = strides[dimensions].stride;
    for (int i = 0; i < dimensions; i++) {
        if (strides[i].count == 0)
            return NULL;
        span += (unsigned __int128)(strides[i].count - 1) * strides[i].stride;
        if (strides[i].count > INT64_MAX || span > INT64_MAX)
            return "a length is negative or too large";
    }
    const char *obstacle = item->type >> OA_MAP_PARENT_SHIFT
                               ? locate_member(item, clauses, index)
                               : locate_section(item, strides, dimensions);
    if (obstacle)
        return obstacle;
    item->size = oa_min((size_t)span, UINTPTR_MAX - item->begin);
    item->strides = strides;
    item->dimensions = (uint8_t)dimensions;
    item->role = OA_DATA;
    return NULL;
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
