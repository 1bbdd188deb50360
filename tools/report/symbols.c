#include "symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#include "observe/snapshot.h"

/* Scopes that nest deeper are not searched. */
enum { MOST_DEPTH = 128 };

static Dwfl_Module *open_module(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    static struct {
        const char *path;
        Dwfl *session;
        Dwfl_Module *module;
    } known[OA_SNAPSHOT_MODULES];
    size_t i = 0;
    while (i < OA_COUNT(known) && known[i].path && strcmp(known[i].path, path) != 0)
        i++;
    if (i == OA_COUNT(known))
        return NULL;
    if (!known[i].path && (known[i].session = dwfl_begin(&callbacks))) {
        known[i].path = path;
        known[i].module = dwfl_report_elf(known[i].session, path, path, -1, 0, true);
        dwfl_report_end(known[i].session, NULL, NULL);
    }
    return known[i].module;
}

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
    Dwarf_Files *files;
    const char *file; /* the place within the function that is visited next */
    int line;
    frame_visitor *visit;
    void *context;
    bool is_done;
};

static Dwarf_Word number_in(Dwarf_Die *scope, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(scope, name, &attribute), &number) == 0 ? number : 0;
}

static void visit_function(struct walk *walk, Dwarf_Die *scope)
{
    walk->visit(walk->line > 0 ? walk->file : NULL, walk->line, dwarf_diename(scope),
                walk->context);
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
    Dwarf_Die *unit = module ? unit_around(module, &walk.address) : NULL;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, walk.address) : NULL;
    if (line && dwarf_lineno(line, &walk.line) == 0 &&
        dwarf_getsrcfiles(unit, &walk.files, NULL) == 0) {
        walk.file = dwarf_linesrc(line, NULL, NULL);
        if (search(&walk, unit, 0))
            return;
    }
    visit(walk.line > 0 ? walk.file : NULL, walk.line,
          module ? dwfl_module_addrname(module, address) : NULL, context);
}
