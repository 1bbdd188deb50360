#include "libdw.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocator/plan_table.h"

Dwfl_Module *open_module(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    static struct {
        const char *path;
        Dwfl *session;
        Dwfl_Module *module;
    } known[OA_PLAN_MODULES];
    size_t i = 0;
    while (i < OA_COUNT(known) && known[i].path && strcmp(known[i].path, path) != 0)
        i++;
    if (i == OA_COUNT(known))
        return NULL;
    if (!known[i].path && (known[i].session = dwfl_begin(&callbacks))) {
        known[i].path = strdup(path);
        known[i].module = dwfl_report_elf(known[i].session, path, path, -1, 0, true);
        dwfl_report_end(known[i].session, NULL, NULL);
    }
    return known[i].module;
}

Dwarf_Word number_in(Dwarf_Die *scope, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(scope, name, &attribute), &number) == 0 ? number : 0;
}

/* dwarf_decl_file takes file 0 for none, but in clang's DWARF 5 it is the unit's own. */
const char *file_of_function(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    return dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) ==
                       0 &&
                   dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
                   dwarf_getsrcfiles(&unit, &files, NULL) == 0
               ? dwarf_filesrc(files, index, NULL, NULL)
               : NULL;
}

static void visit_below(Dwarf_Die *parent, int depth, void (*visit)(Dwarf_Die *, void *),
                        void *context)
{
    Dwarf_Die scope;
    if (depth == MOST_DEPTH || dwarf_child(parent, &scope) != 0)
        return;
    do {
        int tag = dwarf_tag(&scope);
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&scope, DW_AT_declaration))
            continue;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            visit(&scope, context);
        visit_below(&scope, depth + 1, visit, context);
    } while (dwarf_siblingof(&scope, &scope) == 0);
}

void visit_functions(Dwarf_Die *unit, void (*visit)(Dwarf_Die *function, void *context),
                     void *context)
{
    visit_below(unit, 0, visit, context);
}

bool path_ends_in(const char *path, const char *ending)
{
    size_t length = strlen(ending);
    if (!path || strlen(path) < length)
        return false;
    const char *start = path + strlen(path) - length;
    for (size_t i = 0; i < length; i++)
        if (ending[i] != '?' &&
            tolower((unsigned char)start[i]) != tolower((unsigned char)ending[i]))
            return false;
    return start == path || start[-1] == '/' || start[0] == '/';
}

/* The functions of the unit that was last asked about. Walking a unit takes milliseconds. */
static struct {
    const void *unit;
    size_t count;
    struct definition {
        const char *name;
        Dwarf_Die function;
    } *all;
} latest;

static void add_definition(Dwarf_Die *function, void *unused)
{
    (void)unused;
    if (dwarf_tag(function) != DW_TAG_subprogram || !dwarf_diename(function))
        return;
    struct definition *all = oa_is_power_of_two(latest.count + 1)
                                 ? reallocarray(latest.all, 2 * (latest.count + 1), sizeof *all)
                                 : latest.all;
    if (all)
        (latest.all = all)[latest.count++] =
            (struct definition){dwarf_diename(function), *function};
}

int line_of_function(Dwarf_Die *unit, const char *file, const char *identifier, int near)
{
    if (latest.unit != unit->addr) {
        latest.unit = unit->addr;
        latest.count = 0;
        visit_functions(unit, add_definition, NULL);
    }
    size_t length = strlen(identifier);
    int nearest = 0, line;
    for (size_t i = 0; length > 0 && i < latest.count; i++) {
        struct definition *each = &latest.all[i];
        if (strncasecmp(each->name, identifier, length) == 0 &&
            (each->name[length] == '\0' || each->name[length] == '<') &&
            dwarf_decl_line(&each->function, &line) == 0 &&
            path_ends_in(file_of_function(&each->function), file) &&
            (nearest == 0 || abs(line - near) < abs(nearest - near)))
            nearest = line;
    }
    return nearest;
}

/* ---- Symbols ---- */

static bool is_writable(Elf *file, GElf_Word index)
{
    GElf_Shdr section;
    return gelf_getshdr(elf_getscn(file, index), &section) && section.sh_flags & SHF_WRITE &&
           !(section.sh_flags & SHF_TLS);
}

static void visit_stripped(const char *path, Elf *file, symbol_visitor *visit, void *context)
{
    struct name name;
    struct symbol largest = {.raw_name = name.text};
    (void)snprintf(name.text, sizeof name.text, "%.*s:bss", (int)strcspn(basename(path), "."),
                   basename(path));
    for (Elf_Scn *each = NULL; (each = elf_nextscn(file, each));) {
        GElf_Shdr section;
        if (!gelf_getshdr(each, &section) || section.sh_type == SHT_SYMTAB)
            return;
        if (section.sh_type == SHT_NOBITS && is_writable(file, (GElf_Word)elf_ndxscn(each)) &&
            section.sh_size > largest.size)
            largest = (struct symbol){name.text, section.sh_addr, section.sh_size, false};
    }
    if (largest.size > 0)
        visit(&largest, context);
}

void visit_symbols(const char *path, symbol_visitor *visit, void *context)
{
    Dwfl_Module *module = open_module(path);
    Elf *file = NULL;
    for (int i = 1, count = module ? dwfl_module_getsymtab(module) : 0; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(module, i, &entry, &address, &section, &file, NULL);
        int type = name && entry.st_size > 0 && section != SHN_UNDEF ? GELF_ST_TYPE(entry.st_info)
                                                                     : STT_NOTYPE;
        if (type == STT_FUNC || (type == STT_OBJECT && is_writable(file, section)))
            visit(&(struct symbol){name, address, entry.st_size, type == STT_FUNC}, context);
    }
    if (file)
        visit_stripped(path, file, visit, context);
}
