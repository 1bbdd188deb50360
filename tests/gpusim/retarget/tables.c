/* The tables of object.h, through which the engine finds kernels and globals. */
#include "retarget.h"

#include <stdlib.h>
#include <string.h>

enum { PTX_KERNEL = 71, MOST_THREADS = 1024 };

static LLVMValueRef add_table(const struct program *program, const char *name, struct values words)
{
    LLVMValueRef content = LLVMConstArray2(program->word, words.items, words.count);
    LLVMValueRef table = LLVMAddGlobal(program->module, LLVMTypeOf(content), name);
    LLVMSetInitializer(table, content);
    if (!*name)
        LLVMSetLinkage(table, LLVMPrivateLinkage);
    free(words.items);
    return LLVMConstPtrToInt(table, program->word);
}

/* NVIDIA's bound is "X[,Y[,Z]]", and AMD's "LEAST,MOST". */
static uint64_t most_threads(const struct program *program, LLVMValueRef kernel)
{
    const char *key = program->is_amd ? "amdgpu-flat-work-group-size" : "nvvm.maxntid";
    LLVMAttributeRef bound =
        LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex, key, strlen(key));
    if (!bound)
        return MOST_THREADS;
    unsigned length;
    uint64_t most = 1;
    const char *at = LLVMGetStringAttributeValue(bound, &length);
    for (char *end;; at = end + 1) {
        most = strtoull(at, &end, 10) * (program->is_amd ? 1 : most);
        if (*end != ',')
            return most < MOST_THREADS ? most : MOST_THREADS;
    }
}

/* Makes the function that takes KERNEL's arguments from their buffer. */
static LLVMValueRef add_unpacker(const struct program *program, LLVMValueRef kernel)
{
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef pointer = program->pointer;
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(program->context), &pointer, 1, 0);
    LLVMValueRef unpacker = LLVMAddFunction(program->module, "launch", type);
    LLVMPositionBuilderAtEnd(builder,
                             LLVMAppendBasicBlockInContext(program->context, unpacker, ""));

    struct values arguments = {0};
    uint64_t offset = 0;
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        const char *by = program->is_amd ? "byref" : "byval";
        if (LLVMGetEnumAttributeAtIndex(kernel, i + 1, LLVMGetEnumAttributeKindForName(by, 5)))
            refuse("%s takes a structure by value, which is not simulated", name_of(kernel));
        LLVMTypeRef own = LLVMTypeOf(LLVMGetParam(kernel, i));
        uint64_t size = LLVMABISizeOfType(program->layout, own);
        uint64_t alignment = LLVMABIAlignmentOfType(program->layout, own);
        offset = (offset + alignment - 1) & -alignment;
        LLVMValueRef distance = word(program, offset);
        LLVMValueRef address = LLVMBuildGEP2(builder, LLVMInt8TypeInContext(program->context),
                                             LLVMGetParam(unpacker, 0), &distance, 1, "");
        append(&arguments, LLVMBuildLoad2(builder, own, address, ""));
        offset += size;
    }
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(kernel), kernel, arguments.items,
                   arguments.count, "");
    LLVMBuildRetVoid(builder);
    free(arguments.items);
    return unpacker;
}

struct values describe_kernels(const struct program *program)
{
    struct values table = {0};
    EACH_FUNCTION (kernel, program) {
        unsigned convention = LLVMGetFunctionCallConv(kernel);
        if (convention != PTX_KERNEL && convention != LLVMAMDGPUKERNELCallConv)
            continue;
        uint64_t number = 0;
        has_number(program, kernel, "llvm.amdgcn.lds.kernel.id", &number);
        LLVMSetFunctionCallConv(kernel, LLVMCCallConv);
        append(&table, text(program, name_of(kernel)));
        append(&table, LLVMConstPtrToInt(add_unpacker(program, kernel), program->word));
        append(&table, word(program, most_threads(program, kernel)));
        append(&table, word(program, number));
    }
    return table;
}

struct values describe_globals(const struct program *program)
{
    struct values table = {0};
    for (LLVMValueRef at = LLVMGetFirstGlobal(program->module); at; at = LLVMGetNextGlobal(at)) {
        if (LLVMIsDeclaration(at) || LLVMGetLinkage(at) == LLVMInternalLinkage ||
            LLVMGetLinkage(at) == LLVMPrivateLinkage)
            continue;
        LLVMSetGlobalConstant(at, false); /* the host may write constant memory */
        append(&table, text(program, name_of(at)));
        append(&table, LLVMConstPtrToInt(at, program->word));
        append(&table,
               word(program, LLVMABISizeOfType(program->layout, LLVMGlobalGetValueType(at))));
    }
    return table;
}

static void add_member(const struct program *program, struct values *object, struct values table,
                       size_t row_bytes)
{
    append(object, word(program, table.count * sizeof(uint64_t) / row_bytes));
    append(object, add_table(program, "", table));
}

void add_object(const struct program *program, uint64_t shared_bytes, struct values entries,
                struct values globals, struct values functions)
{
    struct values object = {0};
    append(&object, word(program, program->is_amd));
    append(&object, word(program, shared_bytes));
    add_member(program, &object, entries, sizeof(struct gpusim_entry));
    add_member(program, &object, globals, sizeof(struct gpusim_global));
    add_member(program, &object, functions, sizeof(struct gpusim_function));
    add_table(program, "gpusim_object", object);
}
