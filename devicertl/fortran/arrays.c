/* The intrinsics that give an array. Each gets a descriptor of the result's rank and type, and
 * allocates its elements. */
#include "base/message.h"
#include "base/numbers.h"
#include "fortran/descriptor.h"

static void make_result(struct oa_array *result, size_t element_size, const int64_t *extents)
{
    result->element_size = element_size;
    for (int i = 0; i < result->rank; i++)
        result->dimensions[i] = (struct oa_dimension){1, extents[i], 0};
    oa_array_require(result);
}

/* The caller frees only the elements, so they share the components of a derived type. */
static void copy_element(const struct oa_array *to, size_t index, const struct oa_array *from,
                         size_t from_index)
{
    __builtin_memcpy(oa_array_element(to, index), oa_array_element(from, from_index),
                     to->element_size);
}

void _FortranATranspose(struct oa_array *result, const struct oa_array *matrix, OA_SOURCE)
{
    int64_t rows = matrix->dimensions[0].extent, columns = matrix->dimensions[1].extent;
    make_result(result, matrix->element_size, (int64_t[]){columns, rows});
    for (int64_t i = 0; i < rows * columns; i++)
        copy_element(result, i, matrix, i / columns + i % columns * rows);
}

void _FortranASpread(struct oa_array *result, const struct oa_array *source, int dimension,
                     int64_t copies, OA_SOURCE)
{
    int64_t extents[OA_MOST_RANK] = {0};
    size_t inner = 1;
    if (dimension < 1 || dimension > source->rank + 1)
        oa_stop_quoting("%s%s:%lu: SPREAD has no such dimension", "", file ? file : "", line);
    extents[dimension - 1] = copies > 0 ? copies : 0;
    for (int i = 0; i < source->rank; i++) {
        extents[i + (i + 1 >= dimension)] = source->dimensions[i].extent;
        inner *= i + 1 < dimension ? extents[i] : 1;
    }
    make_result(result, source->element_size, extents);
    for (size_t i = 0; i < oa_array_count(result); i++)
        copy_element(result, i, source, i % inner + i / inner / copies * inner);
}

void _FortranATransferSize(struct oa_array *result, const struct oa_array *source,
                           const struct oa_array *mold, OA_SOURCE, int64_t count)
{
    make_result(result, mold->element_size, (int64_t[]){count > 0 ? count : 0});
    size_t size = source->element_size;
    size_t bytes =
        oa_lesser(oa_array_count(source) * size, oa_array_count(result) * mold->element_size);
    for (size_t i = 0; i < bytes; i++)
        result->base[i] = oa_array_element(source, i / size)[i % size];
}

void _FortranATransfer(struct oa_array *result, const struct oa_array *source,
                       const struct oa_array *mold, OA_SOURCE)
{
    size_t bytes = oa_array_count(source) * source->element_size, each = mold->element_size;
    _FortranATransferSize(result, source, mold, file, line,
                          each > 0 ? (bytes + each - 1) / each : 0);
}

/* A vector counts as a row on the left, and as a column on the right. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_MATMUL(name, type, left_type, right_type)                                           \
    void _FortranAMatmul##name(struct oa_array *result, const struct oa_array *left,               \
                               const struct oa_array *right, OA_SOURCE)                            \
    {                                                                                              \
        int64_t rows = left->rank == 2 ? left->dimensions[0].extent : 1;                           \
        int64_t columns = right->rank == 2 ? right->dimensions[1].extent : 1;                      \
        int64_t inner = right->dimensions[0].extent;                                               \
        if (left->dimensions[left->rank - 1].extent != inner)                                      \
            oa_stop_quoting("%s%s:%lu: the arguments of MATMUL do not fit each other", "",         \
                            file ? file : "", line);                                               \
        make_result(result, sizeof(type), (int64_t[]){left->rank == 2 ? rows : columns, columns}); \
        for (int64_t i = 0; i < rows * columns; i++) {                                             \
            type sum = 0;                                                                          \
            for (int64_t k = 0; k < inner; k++)                                                    \
                sum += *(left_type *)oa_array_element(left, i % rows + k * rows) *                 \
                       *(right_type *)oa_array_element(right, k + i / rows * inner);               \
            ((type *)result->base)[i] = sum;                                                       \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_MATMUL(Integer4Integer4, int32_t, int32_t, int32_t)
DEFINE_MATMUL(Real4Real4, float, float, float)
DEFINE_MATMUL(Real4Real8, double, float, double)
DEFINE_MATMUL(Real8Real4, double, double, float)
DEFINE_MATMUL(Real8Real8, double, double, double)
