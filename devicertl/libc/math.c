/* The names of <math.h>, for code that calls them without clang's header, as flang's does. Each
 * leads to the vendor's library. This file stays apart from the rest of the runtime, so that only
 * a program that uses it needs that library. */
#include "libc/libc.h"

#ifdef __NVPTX__
#define SINGLE(name) __nv_##name##f
#define DOUBLE(name) __nv_##name
#else
#define SINGLE(name) __ocml_##name##_f32
#define DOUBLE(name) __ocml_##name##_f64
#endif

#define DEFINE_UNARY(type, name, vendors)                                                          \
    type vendors(type);                                                                            \
    OA_WEAK type name(type x)                                                                      \
    {                                                                                              \
        return vendors(x);                                                                         \
    }

#define DEFINE_BINARY(type, name, vendors)                                                         \
    type vendors(type, type);                                                                      \
    OA_WEAK type name(type x, type y)                                                              \
    {                                                                                              \
        return vendors(x, y);                                                                      \
    }

#define ONE(name)                                                                                  \
    DEFINE_UNARY(float, name##f, SINGLE(name)) DEFINE_UNARY(double, name, DOUBLE(name))
#define TWO(name)                                                                                  \
    DEFINE_BINARY(float, name##f, SINGLE(name)) DEFINE_BINARY(double, name, DOUBLE(name))

/* clang-format off */
ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) TWO(atan2)
ONE(sinh) ONE(cosh) ONE(tanh) ONE(asinh) ONE(acosh) ONE(atanh)
ONE(exp) ONE(exp2) ONE(exp10) ONE(expm1) ONE(log) ONE(log2) ONE(log10) ONE(log1p) ONE(logb)
ONE(sqrt) ONE(cbrt) TWO(pow) TWO(hypot)
ONE(erf) ONE(erfc) ONE(tgamma) ONE(lgamma) ONE(j0) ONE(j1) ONE(y0) ONE(y1)
ONE(fabs) ONE(floor) ONE(ceil) ONE(trunc) ONE(round) ONE(rint) ONE(nearbyint)
TWO(fmod) TWO(remainder) TWO(copysign) TWO(fmin) TWO(fmax) TWO(fdim) TWO(nextafter)

/* ---- The parts of flang's runtime that rest on those ---- */

#define DEFINE_FORTRAN(type, kind, suffix)                                                         \
    type _FortranAModReal##kind(type x, type y, OA_UNUSED const char *file, OA_UNUSED int line)    \
    {                                                                                              \
        return fmod##suffix(x, y);                                                                 \
    }                                                                                              \
                                                                                                   \
    type _FortranAModuloReal##kind(type x, type y, OA_UNUSED const char *file, OA_UNUSED int line) \
    {                                                                                              \
        type rest = fmod##suffix(x, y);                                                            \
        return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;                               \
    }                                                                                              \
                                                                                                   \
    type _FortranAFPow##kind##k(type base, int64_t power)                                          \
    {                                                                                              \
        type result = 1;                                                                           \
        for (uint64_t rest = power < 0 ? -(uint64_t)power : (uint64_t)power; rest; rest /= 2) {    \
            result *= rest % 2 ? base : 1;                                                         \
            base *= base;                                                                          \
        }                                                                                          \
        return power < 0 ? 1 / result : result;                                                    \
    }                                                                                              \
                                                                                                   \
    type _FortranAFPow##kind##i(type base, int32_t power)                                          \
    {                                                                                              \
        return _FortranAFPow##kind##k(base, power);                                                \
    }

DEFINE_FORTRAN(float, 4, f)
DEFINE_FORTRAN(double, 8, )
    /* clang-format on */
