/* Seeded random directives, against a model of OpenMP's rules that has no table: an array of cells,
 * each with a host value, a device value and the mapping that it is in. SEED=N runs only that one.
 */
#include <stdlib.h>

#include "calls.h"

enum { CELLS = 96, LONGEST = 9, STEPS = 3000, NONE = -1, UNDEFINED = -1 };

struct section {
    int first, end;
    int64_t type;
};

static struct cell {
    long host, device;
    int mapping; /* its first cell */
    /* In a mapping's first cell: */
    int end, count, holds;
    bool is_new;
    void *associated;
} cells[CELLS];

static struct section sections[8];
static int section_count;
static char *memory;
static size_t cell_size;
static unsigned seed, state, step;

static int below(int limit)
{
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no range of the model is empty
    return rand_r(&state) % limit;
}

static int64_t sometimes(int64_t flag)
{
    return below(6) == 0 ? flag : 0;
}

/* A cell's value is in its first word and in its last. */
static long *word_of(int cell, bool last)
{
    return (long *)(memory + cell * cell_size + (last ? cell_size - sizeof(long) : 0));
}

/* ---- Making up a directive that conforms ---- */

static bool is_free(int cell)
{
    for (int i = 0; i < section_count; i++)
        if (cell >= sections[i].first && cell < sections[i].end)
            return false;
    return cells[cell].mapping == NONE;
}

/* It lies within a mapping, within an earlier section, or wholly in free cells. */
static void add_section(int64_t type)
{
    int first = below(CELLS), end = first + 1;
    if (section_count > 0 && below(3) == 0) {
        struct section outer = sections[below(section_count)];
        first = outer.first + below(outer.end - outer.first);
        end = outer.end;
    } else if (cells[first].mapping != NONE) {
        end = cells[cells[first].mapping].end;
        type |= sometimes(PRESENT);
    } else if (is_free(first)) {
        while (end < CELLS && end < first + LONGEST && is_free(end))
            end++;
    }
    sections[section_count++] = (struct section){first, first + 1 + below(end - first), type};
}

static void make_up(int64_t directions, int64_t modifiers)
{
    section_count = 0;
    for (int count = 1 + below(5); count > 0; count--)
        add_section((below(4) & directions) | (sometimes(ALWAYS) & modifiers) |
                    (sometimes(DELETE) & modifiers) | (sometimes(HOLD) & modifiers));
}

/* The runtime gets the sections in any order, and an implicit one may reach into free cells. */
static void add_sections(struct items *items)
{
    int start = below(section_count), direction = below(2) ? 1 : section_count - 1;
    for (int i = 0; i < section_count; i++) {
        struct section section = sections[(start + i * direction) % section_count];
        int mapping = cells[section.first].mapping;
        if (mapping != NONE && below(2) == 0 && section.first == mapping && mapping > 0 &&
            is_free(mapping - 1)) {
            section.first--;
            section.type |= IMPLICIT;
        }
        add_item(items, word_of(section.first, false), (section.end - section.first) * cell_size,
                 section.type);
    }
}

/* ---- The model ---- */

/* The types of the sections in one mapping, and which of its counts they change. */
static int64_t types_in(int mapping, bool *counted, bool *held)
{
    int64_t types = 0;
    *counted = *held = false;
    for (int i = 0; i < section_count; i++) {
        if (cells[sections[i].first].mapping == mapping) {
            types |= sections[i].type;
            *(sections[i].type & HOLD ? held : counted) = true;
        }
    }
    return types;
}

static void set_mapping(int first, int end, int mapping)
{
    for (int cell = first; cell < end; cell++)
        cells[cell] = (struct cell){cells[cell].host, UNDEFINED, mapping, .end = end};
}

static void copy(const struct section *section, int64_t direction)
{
    for (int cell = section->first; (section->type & direction) && cell < section->end; cell++)
        if (direction == TO)
            cells[cell].device = cells[cell].host;
        else
            cells[cell].host = cells[cell].device;
}

static void model_enter(void)
{
    /* The sections were made up from the outside in. */
    for (struct section *section = sections; section < sections + section_count; section++) {
        if (cells[section->first].mapping == NONE) {
            set_mapping(section->first, section->end, section->first);
            cells[section->first].is_new = true;
        }
        if (cells[cells[section->first].mapping].is_new || (section->type & ALWAYS))
            copy(section, TO);
    }
    for (int mapping = 0; mapping < CELLS; mapping++) {
        bool counted, held;
        types_in(mapping, &counted, &held);
        cells[mapping].count += counted;
        cells[mapping].holds += held;
        cells[mapping].is_new = false;
    }
}

static void model_exit(void)
{
    for (int mapping = 0; mapping < CELLS; mapping++) {
        struct cell *head = &cells[mapping];
        bool counted, held;
        int64_t types = types_in(mapping, &counted, &held);
        if (!counted && !held)
            continue;
        head->count = (types & DELETE) ? 0 : head->count - (counted && head->count > 0);
        head->holds -= held;
        bool ends = head->count == 0 && head->holds == 0 && !head->associated;
        for (int i = 0; i < section_count; i++)
            if (cells[sections[i].first].mapping == mapping &&
                (ends || (sections[i].type & ALWAYS)))
                copy(&sections[i], FROM);
        if (ends)
            set_mapping(mapping, head->end, NONE);
    }
}

/* ---- One step on both ---- */

static void step_region(struct items *items)
{
    make_up(TO | FROM, ALWAYS | HOLD);
    /* The kernel's arguments are two pointers into the first section. */
    int cell = sections[0].first;
    int64_t same_count = sections[0].type & HOLD;
    add_item(items, word_of(cell, false), 0, ARGUMENT | same_count);
    add_item(items, word_of(cell, true), 0, ARGUMENT | same_count);
    add_sections(items);
    CHECK(run_region(&add_one_marker, items, 3) == 0);
    model_enter();
    cells[cell].device += cells[cell].device != UNDEFINED;
    model_exit();
}

static void step_update(struct items *items)
{
    int64_t direction = below(2) ? TO : FROM;
    make_up(0, 0);
    for (int i = 0; i < section_count; i++)
        sections[i].type |= direction;
    add_sections(items);
    update_data(items);
    for (int i = 0; i < section_count; i++)
        if (cells[sections[i].first].mapping != NONE)
            copy(&sections[i], direction);
}

static void step_associate(void)
{
    int cell = below(CELLS);
    if (cells[cell].associated) {
        CHECK(omp_target_disassociate_ptr(word_of(cell, false), 0) == 0);
        omp_target_free(cells[cell].associated, 0);
        set_mapping(cell, cell + 1, NONE);
    } else if (cells[cell].mapping == NONE && below(8) == 0) {
        set_mapping(cell, cell + 1, cell);
        cells[cell].associated = omp_target_alloc(cell_size + 16, 0);
        CHECK(omp_target_associate_ptr(word_of(cell, false), cells[cell].associated, cell_size, 16,
                                       0) == 0);
    }
}

static void take_step(void)
{
    static struct items items;
    items.count = 0;
    int choice = below(10);
    if (choice < 2) {
        make_up(TO, ALWAYS);
        add_sections(&items);
        enter_data(&items);
        model_enter();
    } else if (choice < 5) {
        make_up(FROM, ALWAYS | DELETE);
        add_sections(&items);
        exit_data(&items);
        model_exit();
    } else if (choice < 8) {
        step_region(&items);
    } else if (choice < 9) {
        step_update(&items);
    } else {
        step_associate();
    }
}

static void compare(int cell)
{
    const struct cell *model = &cells[cell];
    for (int last = 0; last <= 1; last++) {
        const long *host = word_of(cell, last), *device = omp_get_mapped_ptr(host, 0);
        if (!device != (model->mapping == NONE))
            FAIL("seed %u, step %u: cell %d is %s", seed, step, cell, device ? "mapped" : "gone");
        if (model->host != UNDEFINED && *host != model->host)
            FAIL("seed %u, step %u: the host's cell %d is wrong", seed, step, cell);
        if (device && model->device != UNDEFINED && *device != model->device)
            FAIL("seed %u, step %u: the device's cell %d is wrong", seed, step, cell);
    }
}

static void run_seed(void)
{
    /* From many mappings under one of the table's locks, to one mapping under all of them. */
    static const size_t cell_sizes[] = {16, 72, 5000, 130000};
    cell_size = cell_sizes[seed % COUNT(cell_sizes)];
    memory = calloc(CELLS, cell_size);
    state = seed;
    set_mapping(0, CELLS, NONE);
    for (step = 0; step < (cell_size > 100000 ? STEPS / 10 : STEPS); step++) {
        /* Fresh values, so that a copy too many shows as well as one too few. */
        for (int cell = 0; cell < CELLS; cell++)
            *word_of(cell, false) = *word_of(cell, true) = cells[cell].host = 1 + below(1 << 30);
        take_step();
        for (int cell = 0; cell < CELLS; cell++)
            compare(cell);
    }
    for (int cell = 0; cell < CELLS; cell++) {
        if (cells[cell].associated)
            CHECK(omp_target_disassociate_ptr(word_of(cell, false), 0) == 0);
        exit_data(one_item(word_of(cell, false), 0, DELETE));
    }
    free(memory);
}

CASE(random_directives_follow_the_model)
{
    const char *chosen = getenv("SEED");
    __tgt_register_lib(read_binary());
    seed = chosen ? strtoul(chosen, NULL, 10) : 1;
    do
        run_seed();
    while (!chosen && ++seed <= 8);
}
