/* What a program or library says of itself: the lines of source behind an address, and its symbols.
 * An address is as the file at PATH has it. Files stay open until the command ends. */
#ifndef OA_TOOLS_SYMBOLS_SYMBOLS_H
#define OA_TOOLS_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that it lasts for the expression that it is used in. */
struct name {
    char text[512];
};

/* True for ompalloc's libraries, and those of the languages and of OpenMP. */
bool is_runtime(const char *path);
bool is_openmp_runtime(const char *path);

struct frame {
    const char *file;     /* NULL if there is no line */
    const char *function; /* as in the source; empty if there is no name */
    int line, function_line;
};

typedef void frame_visitor(const struct frame *frame, void *context);

/* Calls VISIT at least once: for the innermost inlined function, and then for those around it. */
void visit_frames(const char *path, uint64_t address, frame_visitor *visit, void *context);

struct symbol {
    const char *raw_name;
    uint64_t address, size;
    bool is_function; /* or else a variable that can be written */
};

typedef void symbol_visitor(const struct symbol *symbol, void *context);

/* A stripped file's variables are one, named as in "solver:bss". */
void visit_symbols(const char *path, symbol_visitor *visit, void *context);

/* A symbol's name as the source has it: "Mesh::grow", "grid" for a local static, "fields" for a
 * COMMON block and "physics::density" for a module's variable. */
struct name source_name(const char *raw_name);

/* "grow" for "Mesh::grow<int>". Empty if it is no plain identifier. */
struct name identifier_of(const char *function);

#endif
