/* The GPUs' arithmetic, as intrinsics and as the assembly in NVIDIA's libdevice. */
#include "retarget.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_OPERANDS = 4 };

/* The first that matches counts. */
static const struct row {
    const char *pattern;
    enum gpusim_calculation kind;
    bool wants_high_half;
} rows[] = {
    {"d2i.hi", GPUSIM_BITS, true},
    {"d2i.lo", GPUSIM_BITS, false},
    {"lohi.i2d", GPUSIM_JOIN, false},
    {"mulhi.*", GPUSIM_WIDE_FUSED, true},
    {"bfind.shiftamt.u32 $0, $1;", GPUSIM_LEADING_ZEROS, false},
    {"{*setp.equ.f64 *, $1, $2;*selp.f64 *$0, $3, $4, *;}", GPUSIM_PICK_IF_EQUAL, false},
    {"{*a0, a1, a2, a3, b0, b1, b2, b3;*add.cc.u32 *}", GPUSIM_WIDE_ADD, false},
    {"{*a0, a1, a2, a3, b0, b1, b2, b3;*sub.cc.u32 *}", GPUSIM_WIDE_SUBTRACT, false},
    {"{*r3, alo, ahi, blo, bhi[,;]*mad.lo.cc.u32 *}", GPUSIM_WIDE_FUSED, false},
    {"{??mad.lo.cc.u32 *$0, $2, $3, $4;??madc.hi.u32 *$1, $2, $3,  0;??}", GPUSIM_WIDE_FUSED,
     false},
#define ROW(name, kind) {name "[. ]+([!;])?(;)", GPUSIM_##kind, false}
    ROW("@(f|d|?(u)i|?(u)ll)2@(f|d|?(u)i|?(u)ll)", CONVERT),
    ROW("add.r[nzmp]", ADD),
    ROW("sub.r[nzmp]", SUBTRACT),
    ROW("mul.r[nzmp]", MULTIPLY),
    ROW("div.@(r[nzmp]|approx)", DIVIDE),
    ROW("fma.r[nzmp]", FUSED),
    ROW("rcp", RECIPROCAL),
    ROW("rsqrt", RECIPROCAL_ROOT),
    ROW("saturate", SATURATE),
    ROW("fmax", MAXIMUM),
    ROW("fmin", MINIMUM),
    ROW("sqrt", ROOT),
    ROW("ex2", POWER_OF_2),
    ROW("lg2", LOGARITHM),
    ROW("sin", SINE),
    ROW("cos", COSINE),
    ROW("fabs", ABSOLUTE),
    ROW("floor", FLOOR),
    ROW("ceil", CEILING),
    ROW("trunc", TRUNCATE),
    ROW("round", NEAREST),

    ROW("amdgcn.rcp", RECIPROCAL),
    ROW("amdgcn.rsq", RECIPROCAL_ROOT),
    ROW("amdgcn.sqrt", ROOT),
    ROW("amdgcn.exp2", POWER_OF_2),
    ROW("amdgcn.log", LOGARITHM),
    ROW("amdgcn.frexp.mant", MANTISSA),
    ROW("amdgcn.frexp.exp", EXPONENT),
    ROW("amdgcn.fract", FRACTION),
    ROW("amdgcn.fmed3", MEDIAN),
    ROW("amdgcn.class", IS_OF_CLASS),
    ROW("amdgcn.trig.preop", PIECE_OF_2_BY_PI),
};

static bool find_type(LLVMTypeRef type, const char *name, uint8_t *found)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    unsigned bits = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    bool is_unsigned = *name == '{' || strstr(name, "ui") || strstr(name, "ull");
    *found = kind == LLVMFloatTypeKind    ? GPUSIM_FLOAT
             : kind == LLVMDoubleTypeKind ? GPUSIM_DOUBLE
             : bits == 32                 ? (is_unsigned ? GPUSIM_UNSIGNED : GPUSIM_INT)
                                          : (is_unsigned ? GPUSIM_UNSIGNED_LONG : GPUSIM_LONG);
    return *found <= GPUSIM_DOUBLE || bits == 1 || bits == 32 || bits == 64;
}

static LLVMValueRef calculate(const struct program *program, LLVMValueRef call,
                              struct gpusim_formula formula, LLVMTypeRef type, bool is_high_half)
{
    uint64_t packed = 0;
    formula.shift = is_high_half ? LLVMGetIntTypeWidth(type) : 0;
    memcpy(&packed, &formula, sizeof formula);
    LLVMValueRef arguments[1 + MOST_OPERANDS] = {word(program, packed)};
    for (unsigned i = 0; i < MOST_OPERANDS; i++)
        arguments[1 + i] = i < LLVMGetNumArgOperands(call)
                               ? to_word(program, LLVMGetOperand(call, i))
                               : word(program, 0);
    return from_word(program,
                     call_engine(program, "gpusim_calculate", arguments, 1 + MOST_OPERANDS), type);
}

bool replace_arithmetic(const struct program *program, LLVMValueRef call, const char *name)
{
    static const char *const roundings[] = {".rn", ".rz", ".rm", ".rp"};
    const struct row *row = rows, *end = rows + sizeof rows / sizeof *rows;
    while (row < end && fnmatch(row->pattern, name, FNM_EXTMATCH) != 0)
        row++;
    /* Two results are the halves of one number. */
    LLVMTypeRef whole = LLVMTypeOf(call);
    bool is_pair = LLVMGetTypeKind(whole) == LLVMStructTypeKind;
    LLVMTypeRef type = is_pair ? LLVMStructGetTypeAtIndex(whole, 0) : whole;
    struct gpusim_formula formula = {0};
    if (row == end || !find_type(type, name, &formula.result) ||
        !find_type(LLVMTypeOf(LLVMGetOperand(call, 0)), name, &formula.source))
        return false;
    formula.kind = row->kind;
    for (size_t i = 0; i < sizeof roundings / sizeof *roundings; i++)
        if (strstr(name, roundings[i]))
            formula.rounding = i;

    LLVMBuilderRef builder = program->builder;
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef result = calculate(program, call, formula, type, row->wants_high_half);
    if (is_pair)
        result = LLVMBuildInsertValue(
            builder, LLVMBuildInsertValue(builder, LLVMGetPoison(whole), result, 0, ""),
            calculate(program, call, formula, type, true), 1, "");
    LLVMReplaceAllUsesWith(call, result);
    LLVMInstructionEraseFromParent(call);
    return true;
}
