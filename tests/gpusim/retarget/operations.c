/* Replaces intrinsics, inline assembly and the driver's functions, and refuses unknown ones. */
#include "retarget.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { NONE = -1, DROP = -2, MOST_ARGUMENTS = 4 };

static const struct replacement {
    const char *pattern;
    int operation;
    int prefix; /* an argument to put before the call's own, or NONE */
} replacements[] = {
#define DIMENSIONS(name, operation)                                                                \
    {name ".x", operation, 0}, {name ".y", operation, 1}, {name ".z", operation, 2}
    DIMENSIONS("llvm.nvvm.read.ptx.sreg.tid", GPUSIM_THREAD),
    DIMENSIONS("llvm.nvvm.read.ptx.sreg.ntid", GPUSIM_THREADS),
    DIMENSIONS("llvm.nvvm.read.ptx.sreg.ctaid", GPUSIM_TEAM),
    DIMENSIONS("llvm.nvvm.read.ptx.sreg.nctaid", GPUSIM_TEAMS),
    {"llvm.nvvm.read.ptx.sreg.laneid", GPUSIM_LANE, NONE},
    {"llvm.nvvm.read.ptx.sreg.warpsize", GPUSIM_LANES, NONE},
    {"llvm.nvvm.read.ptx.sreg.lanemask.lt", GPUSIM_LANES_BELOW, NONE},
    {"llvm.nvvm.read.ptx.sreg.warpid", GPUSIM_WARP, NONE},
    {"llvm.nvvm.read.ptx.sreg.smid", GPUSIM_PROCESSOR, NONE},
    {"llvm.nvvm.read.ptx.sreg.nsmid", GPUSIM_PROCESSORS, NONE},
    {"llvm.nvvm.read.ptx.sreg.clock*", GPUSIM_CLOCK, NONE},
    {"llvm.nvvm.read.ptx.sreg.globaltimer*", GPUSIM_CLOCK, NONE},
    {"llvm.nvvm.read.ptx.sreg.dynamic_smem_size", GPUSIM_DYNAMIC_SHARED_BYTES, NONE},
    {"llvm.nvvm.isspacep.shared", GPUSIM_IS_SHARED, NONE},
    {"llvm.nvvm.isspacep.local", GPUSIM_IS_PRIVATE, NONE},
    {"llvm.nvvm.isspacep.global", GPUSIM_IS_GLOBAL, NONE},
    {"llvm.nvvm.membar.*", GPUSIM_PROCEED, NONE},
    {"llvm.nvvm.nanosleep", GPUSIM_SLEEP, NONE},
    {"llvm.nvvm.exit", GPUSIM_EXIT, NONE},
    {"llvm.nvvm.barrier.cta.sync.all", GPUSIM_BARRIER, 0},
    {"llvm.nvvm.barrier.cta.sync.count", GPUSIM_BARRIER, 0},
    {"llvm.nvvm.barrier.cta.sync.aligned.all", GPUSIM_BARRIER, 1},
    {"llvm.nvvm.barrier.cta.sync.aligned.count", GPUSIM_BARRIER, 1},
    {"llvm.nvvm.activemask", GPUSIM_ACTIVE_MASK, NONE},
    {"llvm.nvvm.bar.warp.sync", GPUSIM_SYNC, NONE},
    {"llvm.nvvm.vote.ballot.sync", GPUSIM_BALLOT, NONE},
    {"llvm.nvvm.vote.any.sync", GPUSIM_ANY, NONE},
    {"llvm.nvvm.vote.all.sync", GPUSIM_ALL, NONE},
    {"llvm.nvvm.match.any.sync.i??", GPUSIM_MATCH_ANY, NONE},
    {"llvm.nvvm.match.all.sync.i??p", GPUSIM_MATCH_ALL, NONE},
    {"llvm.nvvm.shfl.sync.idx.[if]32", GPUSIM_SHUFFLE_INDEX, NONE},
    {"llvm.nvvm.shfl.sync.up.[if]32", GPUSIM_SHUFFLE_UP, NONE},
    {"llvm.nvvm.shfl.sync.down.[if]32", GPUSIM_SHUFFLE_DOWN, NONE},
    {"llvm.nvvm.shfl.sync.bfly.[if]32", GPUSIM_SHUFFLE_XOR, NONE},
    {"vprintf", GPUSIM_PRINT, NONE},
    {"malloc", GPUSIM_MALLOC, NONE},
    {"free", GPUSIM_FREE, NONE},
    {"__assertfail", GPUSIM_ASSERTION, NONE},

    DIMENSIONS("llvm.amdgcn.workitem.id", GPUSIM_THREAD),
    DIMENSIONS("llvm.amdgcn.workgroup.id", GPUSIM_TEAM),
    {"llvm.amdgcn.wavefrontsize", GPUSIM_LANES, NONE},
    {"llvm.amdgcn.mbcnt.lo", GPUSIM_COUNT_BELOW, 0},
    {"llvm.amdgcn.mbcnt.hi", GPUSIM_COUNT_BELOW, 1},
    {"llvm.amdgcn.s.mem*time", GPUSIM_CLOCK, NONE},
    {"llvm.amdgcn.is.shared", GPUSIM_IS_SHARED, NONE},
    {"llvm.amdgcn.is.private", GPUSIM_IS_PRIVATE, NONE},
    {"llvm.amdgcn.implicitarg.ptr", GPUSIM_HIDDEN_ARGUMENTS, NONE},
    {"llvm.amdgcn.dispatch.ptr", GPUSIM_DISPATCH_PACKET, NONE},
    {"llvm.amdgcn.lds.kernel.id", GPUSIM_KERNEL_NUMBER, NONE},
    {"llvm.amdgcn.wave.barrier", GPUSIM_PROCEED, NONE},
    {"llvm.amdgcn.s.sleep", GPUSIM_SLEEP, NONE},
    {"llvm.amdgcn.endpgm", GPUSIM_EXIT_WARP, NONE},
    {"llvm.amdgcn.s.barrier", GPUSIM_BARRIER, 0},
    {"llvm.amdgcn.ballot.i64", GPUSIM_ACTIVE_BALLOT, NONE},
    {"llvm.amdgcn.readfirstlane.*", GPUSIM_FIRST_LANE, NONE},
    {"llvm.amdgcn.readlane.*", GPUSIM_READ_LANE, NONE},
    {"llvm.amdgcn.ds.bpermute", GPUSIM_PERMUTE, NONE},

    {"llvm.read*counter", GPUSIM_CLOCK, NONE},
    {"llvm.trap", GPUSIM_STOP, NONE},
    {"llvm.debugtrap", GPUSIM_STOP, NONE},
    {"llvm.donothing", DROP, NONE},
    {"llvm.assume", DROP, NONE},
    {"llvm.lifetime.*", DROP, NONE},
};

static void replace(const struct program *program, LLVMValueRef instruction, int operation,
                    int prefix)
{
    LLVMValueRef arguments[2 + MOST_ARGUMENTS] = {word(program, 0), word(program, operation)};
    unsigned count = 2, own = LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction) : 0;
    LLVMPositionBuilderBefore(program->builder, instruction);
    if (prefix != NONE)
        arguments[count++] = word(program, prefix);
    for (unsigned i = 0; count < 2 + MOST_ARGUMENTS; i++)
        arguments[count++] =
            i < own ? to_word(program, LLVMGetOperand(instruction, i)) : word(program, 0);
    LLVMValueRef result = call_engine(program, "gpusim_operate", arguments, count);
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, from_word(program, result, LLVMTypeOf(instruction)));
    if (!LLVMIsATerminatorInst(instruction))
        LLVMInstructionEraseFromParent(instruction);
}

static void replace_assembly(const struct program *program, LLVMValueRef call, const char *user)
{
    size_t length;
    const char *code = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    if (has_prefix(code, "nanosleep.u32 ") && strcspn(code, ";") + 1 == length) {
        replace(program, call, GPUSIM_SLEEP, NONE);
        return;
    }
    if (replace_arithmetic(program, call, code))
        return;
    /* Empty assembly only hides things from the optimiser, which has finished. */
    if (length == 0 && LLVMGetNumArgOperands(call) == 1 &&
        LLVMTypeOf(LLVMGetOperand(call, 0)) == LLVMTypeOf(call))
        LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
    if (length || LLVMGetFirstUse(call))
        refuse("%s has inline assembly, which is not simulated: %s", user, code);
    LLVMInstructionEraseFromParent(call);
}

static void replace_call(const struct program *program, LLVMValueRef call, const char *user)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee)) {
        replace_assembly(program, call, user);
        return;
    }
    if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee))
        return;
    const char *name = name_of(callee);
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++) {
        if (fnmatch(replacements[i].pattern, name, 0) != 0)
            continue;
        if (replacements[i].operation == DROP)
            LLVMInstructionEraseFromParent(call);
        else
            replace(program, call, replacements[i].operation, replacements[i].prefix);
        return;
    }
    if (has_prefix(name, "llvm.nvvm.") &&
        replace_arithmetic(program, call, name + strlen("llvm.nvvm.")))
        return;
    if (has_prefix(name, "llvm.amdgcn.") &&
        replace_arithmetic(program, call, name + strlen("llvm.")))
        return;
    if (!has_prefix(name, "llvm.") || has_prefix(name, "llvm.nvvm.") ||
        has_prefix(name, "llvm.amdgcn.") || has_prefix(name, "llvm.r600."))
        refuse("%s calls %s, which is not simulated", user, name);
}

void replace_operations(const struct program *program)
{
    EACH_FUNCTION (function, program) {
        struct values all = instructions_of(function);
        for (size_t i = 0; i < all.count; i++) {
            LLVMValueRef instruction = all.items[i];
            if (LLVMIsACallInst(instruction))
                replace_call(program, instruction, name_of(function));
            else if (LLVMIsAFenceInst(instruction))
                replace(program, instruction, GPUSIM_PROCEED, NONE);
            else if (LLVMIsAUnreachableInst(instruction))
                replace(program, instruction, GPUSIM_UNREACHABLE, NONE);
        }
        free(all.items);
    }
}
