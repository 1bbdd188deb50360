/* Serving plugins that are opened with RTLD_DEEPBIND.
 *
 * Such a plugin looks in its own dependencies first, and finds the C library's malloc or a
 * runtime's omp_alloc however early ompalloc was loaded. A block or a handle that crosses between
 * the plugin and the program then meets the wrong allocator. So ompalloc changes what that library
 * answers: its entries in the dynamic symbol table are made to lead to ompalloc's functions.
 *
 * This also holds for the plugin's constructors, and for dlsym. A wrapper around dlopen would come
 * too late for the first, and would hide the caller, whose RUNPATH and $ORIGIN the search uses. */
#ifndef OA_MACHINE_SUPPLANT_H
#define OA_MACHINE_SUPPLANT_H

#include "machine/object.h"

/* The address that is to stand for OWN, ompalloc's function of this name. */
typedef uintptr_t oa_entry_choice(const char *name, uintptr_t own, const void *context);

/* Replaces each function of RIVAL that the library with this code exports too. CHOOSE may be NULL.
 * Says so if the system forbids it. Whoever needs RIVAL's own functions looks them up before. */
bool oa_supplant(const struct oa_object *rival, oa_entry_choice *choose, const void *context);

/* For the library that exports malloc, once that is known to be the program's. */
void oa_supplant_c_library(void);

#endif
