#ifndef OA_TOOLS_PROGRAM_H
#define OA_TOOLS_PROGRAM_H

/* NULL, or why preloading will have no effect on the program that execvp finds for NAME. */
const char *why_program_ignores_preload(const char *name);

#endif
