/* The retargeter turns the linked IR of a GPU image into an x86-64 object for the engine. */
#ifndef GPUSIM_RETARGET_H
#define GPUSIM_RETARGET_H

#include "../object.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stddef.h>

struct program {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTargetDataRef layout; /* the GPU's */
    LLVMTypeRef word, pointer;
    bool is_amd;
};

/* A growing array. */
struct values {
    LLVMValueRef *items;
    size_t count;
};

#define EACH_FUNCTION(function, program)                                                           \
    for (LLVMValueRef function = LLVMGetFirstFunction((program)->module); (function);              \
         (function) = LLVMGetNextFunction(function))

/* build.c */
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate(size_t count, size_t size);
void append(struct values *values, LLVMValueRef value);
/* A snapshot, which the caller frees, so that a pass may add and erase instructions. */
struct values instructions_of(LLVMValueRef function);
const char *name_of(LLVMValueRef value);
bool has_prefix(const char *text, const char *prefix);
/* Reads the first number in GLOBAL's metadata of the kind KEY. */
bool has_number(const struct program *program, LLVMValueRef global, const char *key,
                uint64_t *number);
LLVMValueRef word(const struct program *program, uint64_t value);
LLVMValueRef text(const struct program *program, const char *content);
LLVMValueRef to_word(const struct program *program, LLVMValueRef value);
LLVMValueRef from_word(const struct program *program, LLVMValueRef value, LLVMTypeRef type);
/* Calls one of the functions in object.h. */
LLVMValueRef call_engine(const struct program *program, const char *name, LLVMValueRef *arguments,
                         unsigned count);
void delete_global(const struct program *program, const char *name);
/* For the module's present triple. */
LLVMTargetMachineRef make_machine(const struct program *program, const char *processor,
                                  const char *features);
void run_passes(const struct program *program, const char *passes, LLVMTargetMachineRef machine);

/* memory.c. The first returns the bytes of static shared memory. */
uint64_t place_shared_variables(const struct program *program);
void keep_pointers_narrow(const struct program *program);

/* operations.c: calls to gpusim_operate, as yet without sites, replace all that only a GPU has. */
void replace_operations(const struct program *program);

/* arithmetic.c. NAME is the call's assembly, or its intrinsic after "llvm.nvvm." or "llvm.". */
bool replace_arithmetic(const struct program *program, LLVMValueRef call, const char *name);

/* order.c: one of the two orders that object.h describes. */
struct block_sites {
    uint32_t first;    /* its instructions have the sites from here on */
    uint32_t loop_end; /* above all sites in the loop that it heads, or 0 */
};

struct graph {
    size_t count;
    LLVMBasicBlockRef *blocks; /* sorted, for block_index */
    size_t entry;
};

struct graph graph_of(LLVMValueRef function);
size_t block_index(const struct graph *graph, LLVMBasicBlockRef block);
struct block_sites *order_blocks(const struct graph *graph, bool is_mirrored, uint32_t *next_site);

/* events.c. Returns the words of the table of functions. */
struct values add_events(const struct program *program);

/* tables.c. The first two return the words of their table. */
struct values describe_kernels(const struct program *program);
struct values describe_globals(const struct program *program);
void add_object(const struct program *program, uint64_t shared_bytes, struct values entries,
                struct values globals, struct values functions);

/* constructors.c: the kernels that the GPU's back end would make of constructors and destructors.
 */
void add_constructor_kernels(const struct program *program);

#endif
