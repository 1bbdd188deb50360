#include <string.h>

#include "libdw.h"

/* libdw's own search needs .debug_aranges, which clang does not write. */
static Dwarf_Die *unit_around(Dwfl_Module *module, Dwarf_Addr *address)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, &bias)) &&
           dwarf_haspc(unit, *address - bias) != 1)
        continue;
    if (unit)
        *address -= bias;
    return unit;
}

struct walk {
    Dwarf_Addr address;
    Dwarf_Die *unit;
    Dwarf_Files *files;
    const char *file; /* the place within the function that is visited next */
    int line;
    frame_visitor *visit;
    void *context;
    bool is_done;
};

static void visit_function(struct walk *walk, Dwarf_Die *scope)
{
    const char *raw_name = dwarf_diename(scope) ? dwarf_diename(scope) : "";
    struct name name = source_name(raw_name);
    struct frame frame = {walk->line > 0 ? walk->file : NULL, name.text, walk->line, 0};
    /* A parallel region is counted to the function that it stands in. */
    if (frame.file && strchr(raw_name, '.'))
        frame.function_line =
            line_of_function(walk->unit, frame.file, identifier_of(name.text).text, frame.line);
    else if (frame.file && path_ends_in(file_of_function(scope), frame.file))
        dwarf_decl_line(scope, &frame.function_line);
    walk->visit(&frame, walk->context);
    walk->file = dwarf_filesrc(walk->files, number_in(scope, DW_AT_call_file), NULL, NULL);
    walk->line = (int)number_in(scope, DW_AT_call_line);
    walk->is_done = dwarf_tag(scope) == DW_TAG_subprogram;
}

/* Visits the functions around the address on its way back up. Unlike dwarf_getscopes it also looks
 * inside functions that lie elsewhere, since that is where gcc puts a parallel region. */
static bool search(struct walk *walk, Dwarf_Die *parent, int depth)
{
    Dwarf_Die scope;
    if (depth == MOST_DEPTH || dwarf_child(parent, &scope) != 0)
        return false;
    do {
        int tag = dwarf_tag(&scope);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool holds = is_function && dwarf_haspc(&scope, walk->address) == 1;
        if (tag == DW_TAG_inlined_subroutine && !holds)
            continue;
        if (search(walk, &scope, depth + 1) || holds) {
            if (holds && !walk->is_done)
                visit_function(walk, &scope);
            return true;
        }
    } while (dwarf_siblingof(&scope, &scope) == 0);
    return false;
}

void visit_frames(const char *path, uint64_t address, frame_visitor *visit, void *context)
{
    struct walk walk = {.address = address, .visit = visit, .context = context};
    Dwfl_Module *module = open_module(path);
    Dwarf_Die *unit = walk.unit = module ? unit_around(module, &walk.address) : NULL;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, walk.address) : NULL;
    if (line && dwarf_lineno(line, &walk.line) == 0 &&
        dwarf_getsrcfiles(unit, &walk.files, NULL) == 0) {
        walk.file = dwarf_linesrc(line, NULL, NULL);
        if (search(&walk, unit, 0))
            return;
    }
    const char *raw_name = module ? dwfl_module_addrname(module, address) : NULL;
    struct name name = source_name(raw_name ? raw_name : "");
    visit(&(struct frame){walk.line > 0 ? walk.file : NULL, name.text, walk.line, 0}, context);
}
