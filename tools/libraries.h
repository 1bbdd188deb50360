/* Finding the libraries that belong to this command, and preloading them. */
#ifndef OA_TOOLS_LIBRARIES_H
#define OA_TOOLS_LIBRARIES_H

#include <limits.h>
#include <stdbool.h>

#define MAIN_LIBRARY "libompalloc.so.0"
#define MALLOC_LIBRARY "libompalloc-malloc.so.0"
#define JEMALLOC_LIBRARY "libompalloc-jemalloc.so.0"
#define SAMPLER_LIBRARY "libompalloc-sampler.so"
#define OFFLOAD_LIBRARY "ompalloc/libomptarget.so.22.1"

/* Looks beside the command first, so that a build tree and a moved prefix use their own. */
bool find_library(const char *name, char path[static PATH_MAX]);
bool library_is_installed(const char *name);

/* Puts ITEM first in a variable that is a list with colons. */
bool prepend(const char *variable, const char *item);

/* Puts it ahead of what is preloaded already, for programs started from now on. Prints why not. */
bool preload_library(const char *name);

#endif
