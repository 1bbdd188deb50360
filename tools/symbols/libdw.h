/* What the files that use libdw share. */
#ifndef OA_TOOLS_SYMBOLS_LIBDW_H
#define OA_TOOLS_SYMBOLS_LIBDW_H

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "symbols.h"

/* Scopes that nest deeper are not searched. */
enum { MOST_DEPTH = 128 };

/* NULL if the file cannot be read. */
Dwfl_Module *open_module(const char *path);

/* Zero if the scope has no such attribute. */
Dwarf_Word number_in(Dwarf_Die *scope, unsigned name);

/* The file in which a function is defined, or NULL. */
const char *file_of_function(Dwarf_Die *function);

/* Calls VISIT for each function of a unit, and each inlined copy of one. */
void visit_functions(Dwarf_Die *unit, void (*visit)(Dwarf_Die *function, void *context),
                     void *context);

/* Whether PATH ends in the folders and file of ENDING, in any letter case. A '?' there stands for
 * any byte. */
bool path_ends_in(const char *path, const char *ending);

/* The line at which a unit's function with this identifier begins in FILE. Of several, the nearest
 * to NEAR. Zero for none. */
int line_of_function(Dwarf_Die *unit, const char *file, const char *identifier, int near);

#endif
