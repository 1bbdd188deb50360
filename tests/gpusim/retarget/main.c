/* Usage: retarget IMAGE.bc OBJECT.o
 *
 * IMAGE.bc is the IR of a linked GPU image just before code generation. */
#include "retarget.h"

#include <dlfcn.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <stdio.h>
#include <stdlib.h>

static struct program read_program(const char *path)
{
    struct program program = {.context = LLVMContextCreate()};
    LLVMMemoryBufferRef buffer;
    char *error;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &error))
        refuse("cannot read %s: %s", path, error);
    if (LLVMParseBitcodeInContext2(program.context, buffer, &program.module))
        refuse("%s is not LLVM bitcode", path);
    const char *triple = LLVMGetTarget(program.module);
    program.is_amd = has_prefix(triple, "amdgcn");
    if (!program.is_amd && !has_prefix(triple, "nvptx64"))
        refuse("%s is for %s, not for a GPU", path, triple);
    program.builder = LLVMCreateBuilderInContext(program.context);
    program.layout = LLVMCreateTargetData(LLVMGetDataLayoutStr(program.module));
    program.word = LLVMInt64TypeInContext(program.context);
    program.pointer = LLVMPointerTypeInContext(program.context, 0);
    return program;
}

static void drop_attributes(LLVMValueRef function)
{
    const LLVMAttributeIndex own = LLVMAttributeFunctionIndex;
    unsigned count = LLVMGetAttributeCountAtIndex(function, own), length;
    LLVMAttributeRef *all = allocate(count, sizeof(LLVMAttributeRef));
    LLVMGetAttributesAtIndex(function, own, all);
    for (unsigned i = 0; i < count; i++) {
        if (LLVMIsStringAttribute(all[i])) {
            const char *key = LLVMGetStringAttributeKind(all[i], &length);
            LLVMRemoveStringAttributeAtIndex(function, own, key, length);
        } else {
            LLVMRemoveEnumAttributeAtIndex(function, own, LLVMGetEnumAttributeKind(all[i]));
        }
    }
    free(all);
}

/* The engine goes by the tables, and no name may meet one of the C library's. */
static void make_private(LLVMValueRef global)
{
    if (LLVMIsDeclaration(global))
        return;
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetComdat(global, NULL);
    LLVMSetSection(global, "");
}

/* The CPU's back end makes calls of memcpy, fmod and the like, and means the C library's. */
static void avoid_the_c_library(LLVMValueRef function)
{
    char name[64];
    if (dlsym(RTLD_DEFAULT, name_of(function)))
        LLVMSetValueName2(function, name,
                          snprintf(name, sizeof name, "gpu.%.50s", name_of(function)));
}

static void forget_the_gpu(const struct program *program)
{
    EACH_FUNCTION (function, program) {
        if (LLVMIsDeclaration(function))
            continue;
        drop_attributes(function);
        make_private(function);
        /* A large frame must not step over the guard page. */
        LLVMAddTargetDependentFunctionAttr(function, "probe-stack", "inline-asm");
    }
    for (LLVMValueRef at = LLVMGetFirstGlobal(program->module); at; at = LLVMGetNextGlobal(at))
        make_private(at);
}

static void write_object(const struct program *program, const char *path)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMSetTarget(program->module, "x86_64-pc-linux-gnu");
    LLVMTargetMachineRef machine = make_machine(program, "x86-64", "+cx16");
    char *error;
    LLVMSetModuleDataLayout(program->module, LLVMCreateTargetDataLayout(machine));
    if (LLVMVerifyModule(program->module, LLVMReturnStatusAction, &error) ||
        LLVMTargetMachineEmitToFile(machine, program->module, path, LLVMObjectFile, &error))
        refuse("cannot write %s: %s", path, error);
}

int main(int count, char **arguments)
{
    if (count != 3)
        refuse("usage: retarget IMAGE.bc OBJECT.o");
    /* Variadic calls must keep the GPU's convention, which va_arg has been compiled for. */
    const char *options[] = {arguments[0], "-expand-variadics-override=lowering"};
    LLVMParseCommandLineOptions(2, options, "");

    struct program program = read_program(arguments[1]);
    LLVMStripModuleDebugInfo(program.module);
    add_constructor_kernels(&program);
    delete_global(&program, "llvm.used");
    delete_global(&program, "llvm.compiler.used");
    /* A link at -O0 keeps whole libraries, with instructions that no kernel reaches. */
    run_passes(&program, "globaldce,expand-variadics", NULL);

    uint64_t shared_bytes = place_shared_variables(&program);
    struct values globals = describe_globals(&program);
    struct values entries = describe_kernels(&program);
    forget_the_gpu(&program);
    /* At -O0 every pointer passes through the stack, which would hide the private ones. */
    run_passes(&program, "function(sroa)", NULL);
    keep_pointers_narrow(&program);
    replace_operations(&program);
    struct values functions = add_events(&program);
    add_object(&program, shared_bytes, entries, globals, functions);
    EACH_FUNCTION (function, &program)
        if (!LLVMIsDeclaration(function))
            avoid_the_c_library(function);
    write_object(&program, arguments[2]);
    return 0;
}
