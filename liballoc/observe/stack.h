/* Call stacks, and the loaded files that their addresses lie in. None of these may be called with
 * the snapshot's lock, since they enter the dynamic loader. */
#ifndef OA_OBSERVE_STACK_H
#define OA_OBSERVE_STACK_H

#include "observe/snapshot.h"

/* The addresses from CALLER outwards; unless DEEP, only CALLER. */
void oa_stack_capture(struct oa_stack *stack, const void *caller, bool deep);

/* Fills in the modules, and enters new ones in the snapshot. */
void oa_stack_locate(struct oa_stack *stack);

/* False if the address lies in no loaded file. */
bool oa_module_around(uintptr_t address, struct oa_module *module);

/* NAME is the dynamic loader's for the file. */
void oa_module_set_path(struct oa_module *module, const char *name);

/* Enters in the snapshot each loaded file that has room for a static array. */
void oa_modules_enter_static_arrays(void);

#endif
