/* The intrinsics that give a scalar from arrays or strings. From -O1 on flang writes most in place.
 */
#include "fortran/descriptor.h"

/* ---- Reductions. A DIM argument can only name the one dimension there is. ---- */

#define REDUCED const struct oa_array *array, OA_SOURCE, OA_UNUSED int dimension

static bool is_true(const struct oa_array *logicals, size_t index)
{
    return oa_integer_at(oa_array_element(logicals, index), logicals->element_size) != 0;
}

int64_t _FortranACount(REDUCED)
{
    int64_t count = 0;
    for (size_t i = 0; i < oa_array_count(array); i++)
        count += is_true(array, i);
    return count;
}

bool _FortranAAny(REDUCED)
{
    return _FortranACount(array, file, line, dimension) > 0;
}

bool _FortranAAll(REDUCED)
{
    return (size_t)_FortranACount(array, file, line, dimension) == oa_array_count(array);
}

/* The other operand of DOT_PRODUCT may have any type that the result's takes in. */
#define NUMBER_AT(type, array, index)                                                              \
    ((array)->code == OA_REAL_4 ? (type) * (float *)oa_array_element(array, index)                 \
     : (array)->code == OA_REAL_8                                                                  \
         ? (type) * (double *)oa_array_element(array, index)                                       \
         : (type)oa_integer_at(oa_array_element(array, index), (array)->element_size))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and expressions
#define DEFINE_REDUCTION(name, type, empty, combined)                                              \
    type name(REDUCED, const struct oa_array *mask)                                                \
    {                                                                                              \
        type result = empty;                                                                       \
        bool has_begun = false;                                                                    \
        for (size_t i = 0; i < oa_array_count(array); i++) {                                       \
            if (mask && !is_true(mask, i))                                                         \
                continue;                                                                          \
            type value = *(type *)oa_array_element(array, i);                                      \
            result = has_begun ? (type)(combined) : value;                                         \
            has_begun = true;                                                                      \
        }                                                                                          \
        return result;                                                                             \
    }

/* An extreme is a NaN only if all are. */
#define DEFINE_REDUCTIONS(name, type, least, most)                                                 \
    DEFINE_REDUCTION(_FortranASum##name, type, 0, result + value)                                  \
    DEFINE_REDUCTION(_FortranAProduct##name, type, 1, result *value)                               \
    DEFINE_REDUCTION(_FortranAMaxval##name, type, least,                                           \
                     value > result || __builtin_isnan((double)result) ? value : result)           \
    DEFINE_REDUCTION(_FortranAMinval##name, type, most,                                            \
                     value < result || __builtin_isnan((double)result) ? value : result)           \
                                                                                                   \
    type _FortranADotProduct##name(const struct oa_array *one, const struct oa_array *other,       \
                                   OA_SOURCE)                                                      \
    {                                                                                              \
        type sum = 0;                                                                              \
        for (size_t i = 0; i < oa_array_count(one); i++)                                           \
            sum += NUMBER_AT(type, one, i) * NUMBER_AT(type, other, i);                            \
        return sum;                                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_REDUCTIONS(Integer4, int32_t, INT32_MIN, INT32_MAX)
DEFINE_REDUCTIONS(Integer8, int64_t, INT64_MIN, INT64_MAX)
DEFINE_REDUCTIONS(Real4, float, -__FLT_MAX__, __FLT_MAX__)
DEFINE_REDUCTIONS(Real8, double, -__DBL_MAX__, __DBL_MAX__)

/* The squares are taken relative to the largest, so that none overflows. */
double _FortranANorm2_8(REDUCED)
{
    double largest = 0, sum = 0;
    for (size_t i = 0; i < oa_array_count(array); i++)
        largest = __builtin_fmax(largest, __builtin_fabs(NUMBER_AT(double, array, i)));
    double scale = largest > 0 && __builtin_isfinite(largest) ? largest : 1;
    for (size_t i = 0; i < oa_array_count(array); i++) {
        double part = NUMBER_AT(double, array, i) / scale;
        sum += part * part;
    }
    return scale * __builtin_sqrt(sum);
}

float _FortranANorm2_4(REDUCED)
{
    return (float)_FortranANorm2_8(array, file, line, dimension);
}

/* ---- Strings of the default kind ---- */

int _FortranACharacterCompareScalar1(const uint8_t *one, const uint8_t *other, size_t ones_length,
                                     size_t others_length)
{
    for (size_t i = 0; i < ones_length || i < others_length; i++) {
        int left = i < ones_length ? one[i] : ' ', right = i < others_length ? other[i] : ' ';
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

size_t _FortranAIndex1(const uint8_t *string, size_t length, const uint8_t *part,
                       size_t parts_length, bool is_backwards)
{
    for (size_t i = 0; i + parts_length <= length; i++) {
        size_t at = is_backwards ? length - parts_length - i : i;
        if (_FortranACharacterCompareScalar1(string + at, part, parts_length, parts_length) == 0)
            return at + 1;
    }
    return 0;
}

void _FortranATrim(struct oa_array *result, const struct oa_array *string, OA_SOURCE)
{
    size_t width = string->code == OA_CHARACTER ? 1 : string->code == OA_CHARACTER_2 ? 2 : 4;
    size_t size = string->element_size;
    while (size > 0 && oa_integer_at(string->base + size - width, width) == ' ')
        size -= width;
    result->element_size = size;
    oa_array_require(result);
    __builtin_memcpy(result->base, string->base, size);
}
