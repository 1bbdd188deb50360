#include "config.h"

#include "locate.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "../symbols/libdw.h"
#include "rules.h"

static struct place places[OA_PLAN_FRAMES];

struct search {
    struct oa_plan_table *table;
    const struct oa_module *module;
    bool is_full;

    /* In the unit at hand: the frames that it may hold, and the line that each has there. */
    Dwarf_Addr bias;
    Dwarf_Files *files;
    size_t wanted_count;
    struct {
        uint32_t frame;
        int line;
    } wanted[OA_PLAN_FRAMES];
};

const char *plan_absence(void)
{
    return NULL;
}

/* The addresses are the file's. */
static void add_range(struct search *search, uint32_t frame, uint64_t start, uint64_t end)
{
    struct oa_plan_table *table = search->table;
    struct oa_plan_range range = {search->module->bias + start, search->module->bias + end, frame};
    struct oa_plan_range *last =
        table->range_count > 0 ? &table->ranges[table->range_count - 1] : NULL;
    /* The linker leaves the lines of code that it has dropped at address zero. */
    if (start == 0 || start >= end)
        return;
    table->frames[frame].is_found = true;
    if (last && last->frame == frame && last->end == range.start && !table->frames[frame].is_static)
        last->end = range.end;
    else if (table->range_count < OA_PLAN_RANGES)
        table->ranges[table->range_count++] = range;
    else
        search->is_full = true;
}

/* ---- Symbols ---- */

static bool is_alone_in_rule(const struct oa_plan_table *table, uint32_t frame)
{
    for (uint32_t i = 0; i < table->rule_count; i++)
        if (table->rules[i].first_frame == frame)
            return table->rules[i].frame_count == 1;
    return false;
}

/* A name may leave out its namespace or module. Fortran's have no letter case. */
static bool is_name_for(const char *wanted, const char *raw, const char *name)
{
    size_t length = strlen(wanted), whole = strlen(name);
    const char *ending = name + whole - oa_min(length, whole);
    bool is_fortran = strncmp(raw, "_Z", 2) != 0 && strncmp(raw, name, whole + 1) != 0 &&
                      strncmp(raw + oa_min(whole, strlen(raw)), ".", 1) != 0;
    for (size_t i = 0; i < length && length <= whole; i++)
        if (wanted[i] != '?' &&
            (is_fortran ? strncasecmp : strncmp)(wanted + i, ending + i, 1) != 0)
            length = SIZE_MAX;
    return strcmp(wanted, raw) == 0 || (length <= whole && (ending == name || ending[-1] == ':'));
}

static void match_symbol(const struct symbol *symbol, void *context)
{
    struct search *search = context;
    struct oa_plan_table *table = search->table;
    struct name name = source_name(symbol->raw_name);
    for (uint32_t i = 0; i < table->frame_count; i++) {
        const struct place *place = &places[i];
        struct oa_plan_frame *frame = &table->frames[i];
        if (place->kind == AT_LINE || !is_name_for(place->name, symbol->raw_name, name.text))
            continue;
        if (!symbol->is_function && place->kind == AT_NAME && !frame->is_found)
            frame->is_static |= is_alone_in_rule(table, i);
        if (symbol->is_function == frame->is_static)
            continue;
        if (place->kind == AT_NAME)
            add_range(search, i, symbol->address, symbol->address + symbol->size);
        else if (place->number < symbol->size)
            add_range(search, i, symbol->address + place->number,
                      symbol->address + place->number + 1);
    }
}

/* ---- Lines ---- */

static bool has_file(Dwarf_Files *files, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (path_ends_in(dwarf_filesrc(files, i, NULL, NULL), name))
            return true;
    return false;
}

/* A line moves with the function that it stands in. */
static void choose_wanted(struct search *search, Dwarf_Die *unit, size_t file_count)
{
    search->wanted_count = 0;
    for (uint32_t i = 0; i < search->table->frame_count; i++) {
        const struct place *place = &places[i];
        int line = (int)place->number;
        if (place->kind == AT_OFFSET || search->table->frames[i].is_static ||
            (place->kind == AT_LINE && !has_file(search->files, file_count, place->name)))
            continue;
        if (place->kind == AT_LINE && place->function_line > 0) {
            int now = line_of_function(unit, place->name, place->function, place->function_line);
            if (now == 0)
                continue;
            line += now - place->function_line;
        }
        search->wanted[search->wanted_count].frame = i;
        search->wanted[search->wanted_count++].line = line;
    }
}

static bool is_wanted_line(const struct search *search, size_t index, const char *file, int line)
{
    const struct place *place = &places[search->wanted[index].frame];
    return line == search->wanted[index].line && place->kind == AT_LINE &&
           path_ends_in(file, place->name);
}

static void match_inlined(Dwarf_Die *function, void *context)
{
    struct search *search = context;
    if (dwarf_tag(function) != DW_TAG_inlined_subroutine)
        return;
    const char *file =
        dwarf_filesrc(search->files, number_in(function, DW_AT_call_file), NULL, NULL);
    const char *name = dwarf_diename(function);
    int line = (int)number_in(function, DW_AT_call_line);
    for (size_t i = 0; i < search->wanted_count; i++) {
        const struct place *place = &places[search->wanted[i].frame];
        if (place->kind == AT_NAME
                ? !name || strcmp(identifier_of(name).text, identifier_of(place->name).text) != 0
                : !is_wanted_line(search, i, file, line))
            continue;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
            add_range(search, search->wanted[i].frame, start + search->bias, end + search->bias);
    }
}

static void match_lines(struct search *search, Dwarf_Die *unit)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return;
    for (size_t row = 0; row + 1 < count; row++) {
        Dwarf_Line *each = dwarf_onesrcline(lines, row);
        Dwarf_Addr start, end;
        bool is_end;
        int line;
        if (dwarf_lineendsequence(each, &is_end) != 0 || is_end || dwarf_lineno(each, &line) != 0 ||
            dwarf_lineaddr(each, &start) != 0 ||
            dwarf_lineaddr(dwarf_onesrcline(lines, row + 1), &end) != 0)
            continue;
        for (size_t i = 0; i < search->wanted_count; i++)
            if (is_wanted_line(search, i, dwarf_linesrc(each, NULL, NULL), line))
                add_range(search, search->wanted[i].frame, start + search->bias,
                          end + search->bias);
    }
}

static void search_module(struct search *search)
{
    const char *path = search->module->path;
    bool has_names = false;
    for (uint32_t i = 0; i < search->table->frame_count; i++) {
        has_names |= places[i].kind != AT_LINE;
        if (places[i].kind == AT_OFFSET && path_ends_in(path, places[i].name))
            add_range(search, i, places[i].number, places[i].number + 1);
    }
    if (has_names)
        visit_symbols(path, match_symbol, search);
    Dwfl_Module *module = open_module(path);
    for (Dwarf_Die *unit = NULL;
         module && (unit = dwfl_module_nextcu(module, unit, &search->bias));) {
        size_t file_count;
        if (dwarf_getsrcfiles(unit, &search->files, &file_count) != 0)
            continue;
        choose_wanted(search, unit, file_count);
        if (search->wanted_count > 0) {
            match_lines(search, unit);
            visit_functions(unit, match_inlined, search);
        }
    }
}

/* ---- The table ---- */

static bool read_rules(struct oa_plan_table *table)
{
    const char *list = getenv("OMPALLOC_PLACE");
    struct oa_text plan = oa_text_from(getenv("OMPALLOC_PLAN"));
    char *path = strndup(plan.start, plan.length);
    table->has_rules =
        path && (oa_text_from(list).length == 0 || read_places(table, "OMPALLOC_PLACE", list)) &&
        (plan.length == 0 || read_plan_file(table, path));
    free(path);
    if (!table->has_rules)
        oa_warn("the plan is ignored");
    return table->has_rules;
}

bool complete_plan_table(int file)
{
    static struct search search;
    struct stat facts;
    struct oa_plan_table *table = MAP_FAILED;
    if (fstat(file, &facts) == 0 && facts.st_size == sizeof *table)
        table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (table == MAP_FAILED ||
        strncmp(table->version, PACKAGE_VERSION, sizeof table->version) != 0) {
        oa_warn("the plan is ignored: the program's libompalloc is not that of " PACKAGE_STRING);
        return false;
    }
    if (!table->has_rules && !read_rules(table))
        return false;
    struct oa_complaint unused;
    for (uint32_t i = 0; i < table->frame_count; i++)
        read_place(oa_text_from(table->frames[i].text), &places[i], &unused);
    search.table = table;
    for (search.module = table->modules; search.module < table->modules + table->module_count;
         search.module++)
        if (search.module->path[0] != '\0' && !is_runtime(search.module->path))
            search_module(&search);
    if (search.is_full)
        oa_warn("the plan's places lie at more than %d addresses, and some are left out",
                OA_PLAN_RANGES);
    return table->is_located = true;
}
