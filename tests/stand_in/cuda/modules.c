/* Modules from cubins, and what they say of their kernels. */
#include "modules.h"

#include <stdlib.h>

enum {
    NEWER_CUBIN = 0x41, /* its e_ident[EI_OSABI]; the architecture is one byte higher in e_flags */
    IS_KERNEL = 0x10,   /* in a symbol's st_other */
    CUDA_OBJECT = 13,   /* a symbol's type, beside STT_OBJECT */
    RESERVED_SHARED_BYTES = KIB /* from sm_90 on, a kernel's section includes the driver's own */
};

static int architecture_of(const struct image *image)
{
    const Elf64_Ehdr *header = image->header;
    return (int)(header->e_flags >> (header->e_ident[EI_OSABI] == NEWER_CUBIN ? 8 : 0) & 0xff);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    CONTEXT_CALL();
    REQUIRE_VALUE(module && image);
    struct image cubin;
    if (!read_image(&cubin, image, GIB, EM_CUDA, SHT_SYMTAB))
        return CUDA_ERROR_INVALID_IMAGE;
    int wanted = architecture_of(&cubin), own = compute_capability(context->device);
    if (wanted / 10 != own / 10 || wanted > own) {
        free(cubin.header);
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    }
    struct module *loaded = create_object(MODULE, sizeof *loaded, context->object.id);
    loaded->object.clean_up = clean_up_module;
    load_module(loaded, context->device, cubin);
    *module = (CUmodule)loaded->object.id;
    return CUDA_SUCCESS;
}

#define MODULE_CALL(handle)                                                                        \
    CONTEXT_CALL();                                                                                \
    struct module *module = find_object(MODULE, (uintptr_t)(handle));                              \
    REQUIRE(module && module->object.owner == context->object.id, CUDA_ERROR_INVALID_HANDLE,       \
            "%p is no module of the current context, or is unloaded", (void *)(handle))

CUresult cuModuleUnload(CUmodule hmod)
{
    MODULE_CALL(hmod);
    require_idle(module->object.id, module->object.id);
    destroy_object(module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    MODULE_CALL(hmod);
    REQUIRE_VALUE(name && (dptr || bytes));
    const Elf64_Sym *entry = exported_symbol(&module->image, name);
    int type = entry ? ELF64_ST_TYPE(entry->st_info) : STT_NOTYPE;
    if (type != STT_OBJECT && type != CUDA_OBJECT)
        return CUDA_ERROR_NOT_FOUND;
    const struct symbol *variable = variable_of(module, entry, name, sizeof *variable);
    if (dptr)
        *dptr = variable->span.start;
    if (bytes)
        *bytes = variable->span.size;
    return CUDA_SUCCESS;
}

/* The section .nv.info.KERNEL is a list of these. */
struct attribute {
    uint8_t format, name;
    uint16_t value;
    uint32_t words[];
};

enum { HAS_WORDS = 4 }; /* the format in which `value` is their size in bytes */
enum { MOST_THREADS = 0x05, PARAMETER = 0x17, PARAMETER_BYTES = 0x19 };

static void take_attribute(struct function *function, const struct attribute *attribute)
{
    const uint32_t *words = attribute->words;
    if (attribute->name == PARAMETER_BYTES)
        function->parameter_bytes = attribute->value;
    if (attribute->name == MOST_THREADS && words[0] * words[1] * words[2] < MAX_THREADS_PER_BLOCK)
        function->most_threads = words[0] * words[1] * words[2];
    if (attribute->name == PARAMETER) {
        uint16_t position = (uint16_t)words[1];
        if (position >= MAX_PARAMETERS)
            stop("the stand-in takes kernels of up to %d parameters", MAX_PARAMETERS);
        function->parameters[position].offset = (uint16_t)(words[1] >> 16);
        function->parameters[position].size = (uint16_t)(words[2] >> 18);
        function->parameter_count++;
    }
}

static void describe(struct function *function, const struct image *image, const char *name)
{
    const Elf64_Shdr *shared = section_named(image, ".nv.shared.", name);
    const Elf64_Shdr *attributes = section_named(image, ".nv.info.", name);
    function->shared_bytes = shared ? (uint32_t)shared->sh_size : 0;
    if (architecture_of(image) >= 90 && function->shared_bytes >= RESERVED_SHARED_BYTES)
        function->shared_bytes -= RESERVED_SHARED_BYTES;
    function->most_dynamic_bytes = SHARED_BYTES - function->shared_bytes;
    function->most_threads = MAX_THREADS_PER_BLOCK;
    for (size_t at = 0; attributes && at < attributes->sh_size;) {
        const struct attribute *attribute =
            (const void *)((const char *)section_bytes(image, attributes) + at);
        take_attribute(function, attribute);
        at += sizeof *attribute + (attribute->format == HAS_WORDS ? attribute->value : 0);
    }
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    MODULE_CALL(hmod);
    REQUIRE_VALUE(hfunc && name);
    const Elf64_Sym *entry = exported_symbol(&module->image, name);
    if (!entry || ELF64_ST_TYPE(entry->st_info) != STT_FUNC || !(entry->st_other & IS_KERNEL))
        return CUDA_ERROR_NOT_FOUND;
    struct function *function = kernel_of(module, entry, name, sizeof *function);
    if (!function->most_threads)
        describe(function, &module->image, name);
    *hfunc = (CUfunction)function->symbol.object.id;
    return CUDA_SUCCESS;
}

CUresult find_function(CUfunction handle, struct function **function)
{
    *function = find_object(SYMBOL, (uintptr_t)handle);
    REQUIRE(*function, CUDA_ERROR_INVALID_HANDLE, "%p is no function, or is unloaded",
            (void *)handle);
    return CUDA_SUCCESS;
}

#define FUNCTION_CALL(handle)                                                                      \
    CONTEXT_CALL();                                                                                \
    struct function *function;                                                                     \
    TRY(find_function(handle, &function))

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    FUNCTION_CALL(hfunc);
    REQUIRE_VALUE(pi);
    if (attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        *pi = (int)function->most_threads;
    else if (attrib == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
        *pi = (int)function->shared_bytes;
    else if (attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        *pi = (int)function->most_dynamic_bytes;
    else
        stop("the stand-in has no answer for attribute %d", attrib);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value)
{
    FUNCTION_CALL(hfunc);
    if (attrib != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        stop("the stand-in cannot set attribute %d", attrib);
    REQUIRE_VALUE(value >= 0 && function->shared_bytes + value <= SHARED_BYTES_OPTED_IN);
    function->most_dynamic_bytes = value;
    return CUDA_SUCCESS;
}
