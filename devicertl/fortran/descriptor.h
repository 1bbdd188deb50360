/* flang 22's descriptor of an array, pointer or allocatable: the CFI_cdesc_t of its
 * ISO_Fortran_binding.h. One of a derived type has that type's address after its dimensions. */
#ifndef OA_DEVICERTL_FORTRAN_DESCRIPTOR_H
#define OA_DEVICERTL_FORTRAN_DESCRIPTOR_H

#include "arch/arch.h"

/* Most entry points of flang's runtime take the statement's place, for messages. */
#define OA_SOURCE OA_UNUSED const char *file, OA_UNUSED int line

enum { OA_MOST_RANK = 15, OA_DESCRIPTOR_VERSION = 20240719 };
enum { OA_IS_POINTER = 1, OA_IS_ALLOCATABLE = 2 };
enum { OA_HAS_TYPE = 1 };

/* The integers' codes follow each other by size, and so do the others of a category. */
enum oa_type_code {
    OA_INTEGER_1 = 7,
    OA_INTEGER_8 = 10,
    OA_LOGICAL_2 = 13,
    OA_LOGICAL_8 = 15,
    OA_REAL_4 = 27,
    OA_REAL_8 = 28,
    OA_COMPLEX_4 = 34,
    OA_COMPLEX_8 = 35,
    OA_LOGICAL_1 = 39,
    OA_CHARACTER = 40,
    OA_DERIVED = 42,
    OA_CHARACTER_2 = 43,
    OA_CHARACTER_4 = 44,
    OA_UNSIGNED_1 = 45,
};

struct oa_dimension {
    int64_t lower, extent;
    int64_t stride; /* in bytes */
};

struct oa_array {
    char *base;
    size_t element_size;
    int32_t version;
    uint8_t rank;
    int8_t code;
    uint8_t attribute, extra;
    struct oa_dimension dimensions[];
};

struct oa_derived_type;

/* NULL unless its type is derived. */
const struct oa_derived_type *oa_array_type(const struct oa_array *array);

/* Its bytes, if it has no length parameters. */
size_t oa_array_descriptor_size(const struct oa_array *array);

size_t oa_array_count(const struct oa_array *array);

/* In array element order. A scalar stands for any element. */
char *oa_array_element(const struct oa_array *array, size_t index);

bool oa_array_is_contiguous(const struct oa_array *array);

/* Sets the strides of a contiguous array, and gives its bytes, or SIZE_MAX if they overflow. */
size_t oa_array_lay_out(struct oa_array *array);

/* Allocates the elements, and stops the kernel if there is no room. */
void oa_array_require(struct oa_array *array);

void *oa_fortran_require(size_t size);

/* The element's value, if its type is an integer or a logical. */
int64_t oa_integer_at(const void *element, size_t size);

#endif
