/* Intrinsic assignment. */
#ifndef OA_DEVICERTL_FORTRAN_ASSIGN_H
#define OA_DEVICERTL_FORTRAN_ASSIGN_H

#include "fortran/descriptor.h"

/* Into elements that hold nothing yet, and that do not overlap FROM. That may be a scalar. */
void oa_array_fill(const struct oa_array *to, const struct oa_array *from);

/* Frees an allocated array with all that it holds. */
void oa_array_free(struct oa_array *array);

#endif
