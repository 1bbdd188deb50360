/* Small helpers for reading and building IR. */
#include "retarget.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("gpusim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        refuse("out of memory");
    return memory;
}

void append(struct values *values, LLVMValueRef value)
{
    /* The capacity is the next power of two. */
    if ((values->count & (values->count - 1)) == 0) {
        LLVMValueRef *items = allocate(2 * values->count, sizeof(LLVMValueRef));
        for (size_t i = 0; i < values->count; i++)
            items[i] = values->items[i];
        free(values->items);
        values->items = items;
    }
    values->items[values->count++] = value;
}

struct values instructions_of(LLVMValueRef function)
{
    struct values all = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            append(&all, at);
    return all;
}

const char *name_of(LLVMValueRef value)
{
    size_t length;
    return LLVMGetValueName2(value, &length);
}

bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool has_number(const struct program *program, LLVMValueRef global, const char *key,
                uint64_t *number)
{
    size_t count;
    bool found = false;
    unsigned kind = LLVMGetMDKindIDInContext(program->context, key, strlen(key));
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    for (unsigned i = 0; i < count; i++) {
        if (LLVMValueMetadataEntriesGetKind(entries, i) != kind)
            continue;
        LLVMMetadataRef node = LLVMValueMetadataEntriesGetMetadata(entries, i);
        LLVMValueRef list = LLVMMetadataAsValue(program->context, node);
        *number = LLVMConstIntGetZExtValue(LLVMGetOperand(list, 0));
        found = true;
    }
    LLVMDisposeValueMetadataEntries(entries);
    return found;
}

LLVMValueRef word(const struct program *program, uint64_t value)
{
    return LLVMConstInt(program->word, value, false);
}

LLVMValueRef text(const struct program *program, const char *content)
{
    LLVMValueRef bytes = LLVMConstStringInContext2(program->context, content, strlen(content), 0);
    LLVMValueRef global = LLVMAddGlobal(program->module, LLVMTypeOf(bytes), "");
    LLVMSetInitializer(global, bytes);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return LLVMConstPtrToInt(global, program->word);
}

static LLVMTypeRef integer_like(const struct program *program, LLVMTypeRef type)
{
    unsigned long long bits = LLVMSizeOfTypeInBits(program->layout, type);
    if (bits > 64)
        refuse("a GPU operation on %s is not simulated", LLVMPrintTypeToString(type));
    return LLVMIntTypeInContext(program->context, bits);
}

LLVMValueRef to_word(const struct program *program, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMBuildPtrToInt(program->builder, value, program->word, "");
    value = LLVMBuildBitCast(program->builder, value, integer_like(program, type), "");
    return LLVMBuildZExtOrBitCast(program->builder, value, program->word, "");
}

static LLVMValueRef scalar_from_word(const struct program *program, LLVMValueRef value,
                                     LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMBuildIntToPtr(program->builder, value, type, "");
    value = LLVMBuildTruncOrBitCast(program->builder, value, integer_like(program, type), "");
    return LLVMBuildBitCast(program->builder, value, type, "");
}

LLVMValueRef from_word(const struct program *program, LLVMValueRef value, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return scalar_from_word(program, value, type);
    LLVMValueRef pair = LLVMGetPoison(type);
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef half = LLVMBuildLShr(program->builder, value, word(program, 32 * i), "");
        half = scalar_from_word(program, half, LLVMStructGetTypeAtIndex(type, i));
        pair = LLVMBuildInsertValue(program->builder, pair, half, i, "");
    }
    return pair;
}

LLVMValueRef call_engine(const struct program *program, const char *name, LLVMValueRef *arguments,
                         unsigned count)
{
    LLVMTypeRef w = program->word, parameters[] = {w, w, w, w, w, w};
    LLVMTypeRef type = LLVMFunctionType(w, parameters, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(program->module, name);
    if (!function)
        function = LLVMAddFunction(program->module, name, type);
    return LLVMBuildCall2(program->builder, type, function, arguments, count, "");
}

void run_passes(const struct program *program, const char *passes, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(program->module, passes, machine, options);
    if (error)
        refuse("%s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

void delete_global(const struct program *program, const char *name)
{
    LLVMValueRef global = LLVMGetNamedGlobal(program->module, name);
    if (global)
        LLVMDeleteGlobal(global);
}

LLVMTargetMachineRef make_machine(const struct program *program, const char *processor,
                                  const char *features)
{
    const char *triple = LLVMGetTarget(program->module);
    LLVMTargetRef target;
    char *error;
    if (LLVMGetTargetFromTriple(triple, &target, &error))
        refuse("%s", error);
    return LLVMCreateTargetMachine(target, triple, processor, features, LLVMCodeGenLevelNone,
                                   LLVMRelocPIC, LLVMCodeModelDefault);
}
