/* Objects of derived types, by the tables that flang 22 emits for each type. All take COUNT objects
 * that follow each other, and do nothing if TYPE is NULL. */
#ifndef OA_DEVICERTL_FORTRAN_DERIVED_H
#define OA_DEVICERTL_FORTRAN_DERIVED_H

#include "fortran/descriptor.h"

/* Gives the components their default values. */
void oa_derived_initialise(const struct oa_derived_type *type, char *objects, size_t count);

/* After a copy of the bytes: gives the objects allocatable components of their own. */
void oa_derived_unshare(const struct oa_derived_type *type, char *objects, size_t count);

/* Frees the allocatable components. */
void oa_derived_destroy(const struct oa_derived_type *type, char *objects, size_t count);

/* Whether any of the last two has something to do. */
bool oa_derived_owns_memory(const struct oa_derived_type *type);

/* Stops the kernel if assigning would have to call one of the program's procedures. */
void oa_derived_check_assignment(const struct oa_derived_type *type);

#endif
