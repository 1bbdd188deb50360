/* Address spaces. The x86-64 back end takes each of them for plain memory with 64-bit pointers, so
 * only shared variables and AMD's 32-bit pointers need work. */
#include "retarget.h"

#include <stdlib.h>

enum { SHARED_SPACE = 3, DYNAMIC_ALIGNMENT = 64 };

static uint64_t round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

static void place(const struct program *program, LLVMValueRef variable, uint64_t offset)
{
    LLVMValueRef address = word(program, GPUSIM_SHARED_BASE + offset);
    LLVMReplaceAllUsesWith(variable, LLVMConstIntToPtr(address, LLVMTypeOf(variable)));
    LLVMDeleteGlobal(variable);
}

uint64_t place_shared_variables(const struct program *program)
{
    struct values loose = {0}, dynamic = {0};
    uint64_t end = 0, offset;
    for (LLVMValueRef at = LLVMGetFirstGlobal(program->module), next; at; at = next) {
        next = LLVMGetNextGlobal(at);
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(at)) != SHARED_SPACE)
            continue;
        uint64_t size = LLVMABISizeOfType(program->layout, LLVMGlobalGetValueType(at));
        if (size == 0) {
            append(&dynamic, at);
        } else if (has_number(program, at, "absolute_symbol", &offset)) {
            /* AMD's linker has chosen it, and lets the variables of two kernels overlap. */
            end = offset + size > end ? offset + size : end;
            place(program, at, offset);
        } else {
            append(&loose, at);
        }
    }
    for (size_t i = 0; i < loose.count; i++) {
        LLVMValueRef at = loose.items[i];
        offset = round_up(end, LLVMPreferredAlignmentOfGlobal(program->layout, at));
        end = offset + LLVMABISizeOfType(program->layout, LLVMGlobalGetValueType(at));
        place(program, at, offset);
    }
    end = round_up(end, DYNAMIC_ALIGNMENT);
    for (size_t i = 0; i < dynamic.count; i++)
        place(program, dynamic.items[i], end);
    free(loose.items);
    free(dynamic.items);
    return end;
}

static bool is_narrow_pointer(const struct program *program, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
           LLVMABISizeOfType(program->layout, type) == 4;
}

static void narrow(const struct program *program, LLVMValueRef access)
{
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef half = LLVMInt32TypeInContext(program->context);
    LLVMValueRef operand = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : NULL;
    if (operand && is_narrow_pointer(program, operand)) {
        LLVMPositionBuilderBefore(builder, access);
        LLVMSetOperand(access, 0, LLVMBuildPtrToInt(builder, operand, half, ""));
    } else if (LLVMIsALoadInst(access) && is_narrow_pointer(program, access)) {
        LLVMPositionBuilderBefore(builder, access);
        LLVMValueRef load = LLVMBuildLoad2(builder, half, LLVMGetOperand(access, 0), "");
        LLVMSetVolatile(load, LLVMGetVolatile(access));
        LLVMSetOrdering(load, LLVMGetOrdering(access));
        LLVMReplaceAllUsesWith(access, LLVMBuildIntToPtr(builder, load, LLVMTypeOf(access), ""));
        LLVMInstructionEraseFromParent(access);
    }
}

void keep_pointers_narrow(const struct program *program)
{
    EACH_FUNCTION (function, program) {
        struct values all = instructions_of(function);
        for (size_t i = 0; i < all.count; i++)
            narrow(program, all.items[i]);
        free(all.items);
    }
}
