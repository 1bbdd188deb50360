#include "fortran/descriptor.h"

#include "base/message.h"
#include "base/numbers.h"
#include "libc/libc.h"

const struct oa_derived_type *oa_array_type(const struct oa_array *array)
{
    if (array->code != OA_DERIVED || !(array->extra & OA_HAS_TYPE))
        return NULL;
    return *(const struct oa_derived_type *const *)&array->dimensions[array->rank];
}

size_t oa_array_descriptor_size(const struct oa_array *array)
{
    return sizeof *array + array->rank * sizeof *array->dimensions +
           (array->extra & OA_HAS_TYPE ? sizeof(void *) : 0);
}

size_t oa_array_count(const struct oa_array *array)
{
    size_t count = 1;
    for (int i = 0; i < array->rank; i++)
        count *= array->dimensions[i].extent;
    return count;
}

char *oa_array_element(const struct oa_array *array, size_t index)
{
    char *element = array->base;
    for (int i = 0; i + 1 < array->rank; i++) {
        size_t extent = array->dimensions[i].extent;
        element += (int64_t)(index % extent) * array->dimensions[i].stride;
        index /= extent;
    }
    return element +
           (array->rank > 0 ? (int64_t)index * array->dimensions[array->rank - 1].stride : 0);
}

bool oa_array_is_contiguous(const struct oa_array *array)
{
    int64_t bytes = array->element_size;
    bool has_gaps = false;
    for (int i = 0; i < array->rank; i++) {
        has_gaps |= array->dimensions[i].extent > 1 && array->dimensions[i].stride != bytes;
        bytes *= array->dimensions[i].extent;
    }
    return !has_gaps || bytes == 0;
}

size_t oa_array_lay_out(struct oa_array *array)
{
    size_t bytes = array->element_size;
    for (int i = 0; i < array->rank; i++) {
        array->dimensions[i].stride = bytes;
        if (__builtin_mul_overflow(bytes, (size_t)array->dimensions[i].extent, &bytes))
            return SIZE_MAX;
    }
    return bytes;
}

void oa_array_require(struct oa_array *array)
{
    array->base = oa_fortran_require(oa_array_lay_out(array));
}

/* Generated code frees with `free`, so this must be `malloc`. */
void *oa_fortran_require(size_t size)
{
    void *block = malloc(oa_greater(size, 1));
    if (!block)
        oa_stop_for_memory(size);
    return block;
}

int64_t oa_integer_at(const void *element, size_t size)
{
    return size == 1   ? *(const int8_t *)element
           : size == 2 ? *(const int16_t *)element
           : size == 4 ? *(const int32_t *)element
                       : *(const int64_t *)element;
}

bool _FortranAIsContiguous(const struct oa_array *array)
{
    return oa_array_is_contiguous(array);
}

int64_t _FortranASize(const struct oa_array *array, OA_SOURCE)
{
    return oa_array_count(array);
}

int64_t _FortranASizeDim(const struct oa_array *array, int dimension, OA_SOURCE)
{
    return array->dimensions[dimension - 1].extent;
}

int64_t _FortranALboundDim(const struct oa_array *array, int dimension, OA_SOURCE)
{
    struct oa_dimension wanted = array->dimensions[dimension - 1];
    return wanted.extent > 0 ? wanted.lower : 1;
}

bool _FortranAPointerIsAssociatedWith(const struct oa_array *pointer, const struct oa_array *target)
{
    if (!target)
        return pointer->base != NULL;
    if (!pointer->base || pointer->base != target->base || pointer->rank != target->rank ||
        pointer->element_size != target->element_size)
        return false;
    for (int i = 0; i < pointer->rank; i++) {
        struct oa_dimension one = pointer->dimensions[i], other = target->dimensions[i];
        if (one.extent != other.extent || (one.extent > 1 && one.stride != other.stride))
            return false;
    }
    return oa_array_count(target) * target->element_size > 0;
}
