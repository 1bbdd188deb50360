/* The compiler's calls for complex products and quotients, with the infinities of C's Annex G. */
#include "libc/libc.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_COMPLEX(type, letter, suffix)                                                       \
    /* The direction of a number with an infinite part. Any other only loses its NaNs. */          \
    static bool direct_##letter(type *real, type *imaginary)                                       \
    {                                                                                              \
        bool is_infinite = __builtin_isinf(*real) || __builtin_isinf(*imaginary);                  \
        type *parts[] = {real, imaginary};                                                         \
        for (int i = 0; i < 2; i++)                                                                \
            if (is_infinite || __builtin_isnan(*parts[i]))                                         \
                *parts[i] = __builtin_copysign##suffix(__builtin_isinf(*parts[i]), *parts[i]);     \
        return is_infinite;                                                                        \
    }                                                                                              \
                                                                                                   \
    OA_WEAK _Complex type __mul##letter##c3(type a, type b, type c, type d)                        \
    {                                                                                              \
        type real = a * c - b * d, imaginary = a * d + b * c, huge = __builtin_inf##suffix();      \
        if (!__builtin_isnan(real) || !__builtin_isnan(imaginary) ||                               \
            direct_##letter(&a, &b) + direct_##letter(&c, &d) == 0)                                \
            return __builtin_complex(real, imaginary);                                             \
        return __builtin_complex(huge * (a * c - b * d), huge * (a * d + b * c));                  \
    }                                                                                              \
                                                                                                   \
    /* By Smith's method, which squares neither part of the divisor. */                            \
    OA_WEAK _Complex type __div##letter##c3(type a, type b, type c, type d)                        \
    {                                                                                              \
        bool is_wide = __builtin_fabs##suffix(c) >= __builtin_fabs##suffix(d);                     \
        type ratio = is_wide ? d / c : c / d, size = is_wide ? c + d * ratio : c * ratio + d;      \
        type real = (is_wide ? a + b * ratio : a * ratio + b) / size;                              \
        type imaginary = (is_wide ? b - a * ratio : b * ratio - a) / size;                         \
        if (!__builtin_isnan(real) || !__builtin_isnan(imaginary))                                 \
            return __builtin_complex(real, imaginary);                                             \
        if (c == 0 && d == 0)                                                                      \
            return __builtin_complex(a / c, b / c);                                                \
        bool is_over_finite = __builtin_isfinite(c) && __builtin_isfinite(d);                      \
        bool is_finite = __builtin_isfinite(a) && __builtin_isfinite(b);                           \
        type scale = is_over_finite && direct_##letter(&a, &b) ? __builtin_inf##suffix()           \
                     : is_finite && direct_##letter(&c, &d)    ? 0                                 \
                                                               : real;                             \
        return __builtin_complex(scale * (a * c + b * d), scale * (b * c - a * d));                \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_COMPLEX(float, s, f)
DEFINE_COMPLEX(double, d, )
