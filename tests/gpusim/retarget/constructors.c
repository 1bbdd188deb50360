/* On a GPU the host launches constructors and destructors, as kernels of agreed names. */
#include "retarget.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static uint64_t priority(LLVMValueRef row)
{
    return LLVMConstIntGetZExtValue(LLVMGetAggregateElement(row, 0));
}

static void add_kernel(const struct program *program, const char *list_name, const char *name,
                       bool is_reversed)
{
    LLVMValueRef list = LLVMGetNamedGlobal(program->module, list_name);
    if (!list)
        return;
    struct values rows = {0};
    for (LLVMValueRef row; (row = LLVMGetAggregateElement(LLVMGetInitializer(list), rows.count));) {
        append(&rows, row);
        for (size_t i = rows.count - 1; i > 0 && priority(rows.items[i - 1]) > priority(row); i--) {
            rows.items[i] = rows.items[i - 1];
            rows.items[i - 1] = row;
        }
    }
    if (rows.count) {
        LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(program->context), NULL, 0, 0);
        LLVMValueRef kernel = LLVMAddFunction(program->module, name, type);
        LLVMSetFunctionCallConv(kernel, LLVMAMDGPUKERNELCallConv);
        LLVMPositionBuilderAtEnd(program->builder,
                                 LLVMAppendBasicBlockInContext(program->context, kernel, ""));
        for (size_t i = 0; i < rows.count; i++) {
            LLVMValueRef row = rows.items[is_reversed ? rows.count - 1 - i : i];
            LLVMBuildCall2(program->builder, type, LLVMGetAggregateElement(row, 1), NULL, 0, "");
        }
        LLVMBuildRetVoid(program->builder);
    }
    free(rows.items);
}

/* As the back end does before it names a symbol after each constructor. */
static void name_as_in_ptx(LLVMValueRef function)
{
    const char *old = name_of(function);
    char *name = allocate(strlen(old), sizeof "_$_"), *end = name;
    for (; *old; old++)
        end = isalnum((unsigned char)*old) || strchr("_$", *old) ? mempcpy(end, old, 1)
                                                                 : stpcpy(end, "_$_");
    LLVMSetValueName2(function, name, end - name);
    free(name);
}

/* NVIDIA's kernels walk a list that the host makes from symbols in the image, so they come from the
 * back end's own pass. AMD's walk one from the linker, which the CPU's loader would run as well. */
void add_constructor_kernels(const struct program *program)
{
    if (program->is_amd) {
        add_kernel(program, "llvm.global_ctors", "amdgcn.device.init", false);
        add_kernel(program, "llvm.global_dtors", "amdgcn.device.fini", true);
    } else {
        EACH_FUNCTION (function, program)
            if (LLVMGetLinkage(function) == LLVMInternalLinkage)
                name_as_in_ptx(function);
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        run_passes(program, "nvptx-lower-ctor-dtor", make_machine(program, "", ""));
    }
    delete_global(program, "llvm.global_ctors");
    delete_global(program, "llvm.global_dtors");
}
