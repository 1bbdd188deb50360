/* The instructions of which the vendors' libraries of mathematics are made. An approximate one is
 * exact here, and subnormal numbers are never flushed. */
#include "gpu.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide;

/* A long double holds every operand exactly, so that a conversion rounds only once. */
static long double decode(uint64_t bits, enum gpusim_type type)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } own = {bits};
    switch (type) {
    case GPUSIM_FLOAT:
        return own.single;
    case GPUSIM_DOUBLE:
        return own.twice;
    case GPUSIM_INT:
        return (int32_t)bits;
    case GPUSIM_LONG:
        return (int64_t)bits;
    default:
        return bits;
    }
}

static uint64_t saturate(long double value, long double least, long double most)
{
    value = isnan(value) ? 0 : fminl(fmaxl(rintl(value), least), most);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static uint64_t encode(long double value, enum gpusim_type type)
{
    uint64_t bits = 0;
    switch (type) {
    case GPUSIM_FLOAT:
        return memcpy(&bits, &(float){(float)value}, sizeof(float)), bits;
    case GPUSIM_DOUBLE:
        return memcpy(&bits, &(double){(double)value}, sizeof(double)), bits;
    case GPUSIM_INT:
        return saturate(value, INT32_MIN, INT32_MAX);
    case GPUSIM_LONG:
        return saturate(value, INT64_MIN, INT64_MAX);
    default:
        return saturate(value, 0, type == GPUSIM_UNSIGNED ? UINT32_MAX : UINT64_MAX);
    }
}

/* For these, rounding to a double and then to a float is as good as rounding once, except in FMA.
 */
static double evaluate(struct gpusim_formula formula, double a, double b, double c)
{
    switch (formula.kind) {
    case GPUSIM_ADD:
        return a + b;
    case GPUSIM_SUBTRACT:
        return a - b;
    case GPUSIM_MULTIPLY:
        return a * b;
    case GPUSIM_DIVIDE:
        return a / b;
    case GPUSIM_FUSED:
        return formula.result == GPUSIM_FLOAT ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case GPUSIM_RECIPROCAL:
        return 1 / a;
    case GPUSIM_RECIPROCAL_ROOT:
        return 1 / sqrt(a);
    case GPUSIM_SATURATE:
        return fmin(fmax(a, 0), 1);
    case GPUSIM_MAXIMUM:
        return fmax(a, b);
    case GPUSIM_MINIMUM:
        return fmin(a, b);
    case GPUSIM_MANTISSA:
        return frexp(a, &(int){0});
    case GPUSIM_EXPONENT:
        return isfinite(a) && a != 0 ? ilogb(a) + 1 : 0;
    case GPUSIM_FRACTION:
        return isfinite(a) ? fmin(a - floor(a), formula.result == GPUSIM_FLOAT ? nextafterf(1, 0)
                                                                               : nextafter(1, 0))
                           : NAN;
    case GPUSIM_MEDIAN:
        return fmax(fmin(a, b), fmin(fmax(a, b), c));
    default: {
        static double (*const functions[])(double) = {
            [GPUSIM_ROOT] = sqrt,   [GPUSIM_POWER_OF_2] = exp2, [GPUSIM_LOGARITHM] = log2,
            [GPUSIM_SINE] = sin,    [GPUSIM_COSINE] = cos,      [GPUSIM_ABSOLUTE] = fabs,
            [GPUSIM_FLOOR] = floor, [GPUSIM_CEILING] = ceil,    [GPUSIM_TRUNCATE] = trunc,
            [GPUSIM_NEAREST] = rint};
        return functions[formula.kind](a);
    }
    }
}

/* Not inlined, or the compiler could move it out from between the changes of rounding. */
__attribute__((noinline)) static uint64_t on_numbers(struct gpusim_formula formula,
                                                     const volatile uint64_t operands[])
{
    long double a = decode(operands[0], formula.source);
    if (formula.kind == GPUSIM_CONVERT)
        return encode(a, formula.result);
    return encode(evaluate(formula, (double)a, (double)decode(operands[1], formula.source),
                           (double)decode(operands[2], formula.source)),
                  formula.result);
}

static wide widen(uint64_t bits, enum gpusim_type type)
{
    return type == GPUSIM_INT    ? (wide)(int32_t)bits
           : type == GPUSIM_LONG ? (wide)(int64_t)bits
                                 : bits;
}

/* The bit that AMD's V_CMP_CLASS has for a number. All NaNs count as quiet. */
static unsigned class_of(uint64_t bits, enum gpusim_type type)
{
    enum { QUIET_NAN = 1, MINUS_ZERO = 5, PLUS_ZERO = 6 };
    long double value = decode(bits, type), size = fabsl(value);
    unsigned from_zero = isinf(value)                                         ? 3
                         : size >= (type == GPUSIM_FLOAT ? FLT_MIN : DBL_MIN) ? 2
                                                                              : size > 0;
    return isnan(value)     ? QUIET_NAN
           : signbit(value) ? MINUS_ZERO - from_zero
                            : PLUS_ZERO + from_zero;
}

/* AMD's V_TRIG_PREOP_F64: the 53 bits of 2/pi that matter first, second or later for a number. */
static uint64_t piece_of_2_by_pi(uint64_t number, uint64_t piece)
{
    enum { BITS = 53, LARGE = 1077, HUGE_EXPONENT = 1968 };
    static const uint64_t digits[] = {
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
        0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
        0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
    int exponent = number >> 52 & 0x7ff;
    int shift = (int)(piece % 32) * BITS + (exponent > LARGE ? exponent - LARGE : 0);
    uint64_t bits = 0;
    for (size_t i = shift; i < (size_t)shift + BITS; i++)
        bits = bits << 1 | (i < 8 * sizeof digits && digits[i / 64] >> (63 - i % 64) & 1);
    return encode(ldexpl(bits, -BITS - shift + (exponent >= HUGE_EXPONENT ? 128 : 0)),
                  GPUSIM_DOUBLE);
}

static wide on_bits(struct gpusim_formula formula, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    switch (formula.kind) {
    case GPUSIM_JOIN:
        return a | b << 32;
    case GPUSIM_WIDE_ADD:
        return (a | (wide)b << 64) + (c | (wide)d << 64);
    case GPUSIM_WIDE_SUBTRACT:
        return (a | (wide)b << 64) - (c | (wide)d << 64);
    case GPUSIM_WIDE_FUSED:
        return widen(a, formula.source) * widen(b, formula.source) + c;
    case GPUSIM_LEADING_ZEROS:
        return a ? (unsigned)__builtin_clz(a) : UINT32_MAX;
    case GPUSIM_PICK_IF_EQUAL:
        return islessgreater(decode(a, formula.source), decode(b, formula.source)) ? d : c;
    case GPUSIM_IS_OF_CLASS:
        return b >> class_of(a, formula.source) & 1;
    case GPUSIM_PIECE_OF_2_BY_PI:
        return piece_of_2_by_pi(a, b);
    default:
        return a;
    }
}

__attribute__((visibility("default"))) uint64_t gpusim_calculate(uint64_t packed, uint64_t a,
                                                                 uint64_t b, uint64_t c, uint64_t d)
{
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    struct gpusim_formula formula;
    memcpy(&formula, &packed, sizeof formula);
    if (formula.kind >= GPUSIM_BITS)
        return (uint64_t)(on_bits(formula, a, b, c, d) >> formula.shift);
    if (formula.rounding)
        fesetround(modes[formula.rounding]);
    uint64_t result = on_numbers(formula, (volatile uint64_t[]){a, b, c});
    if (formula.rounding)
        fesetround(FE_TONEAREST);
    return result;
}
