/* From an address in a program or library to its lines of source. */
#ifndef OA_TOOLS_REPORT_SYMBOLS_H
#define OA_TOOLS_REPORT_SYMBOLS_H

#include <stdint.h>

/* FILE is NULL if there is no line, and FUNCTION if there is no name. */
typedef void frame_visitor(const char *file, int line, const char *function, void *context);

/* Calls VISIT at least once: for the innermost inlined function, and then for those around it.
 * ADDRESS is as the file at PATH has it. Files stay open until the command ends. */
void visit_frames(const char *path, uint64_t address, frame_visitor *visit, void *context);

#endif
