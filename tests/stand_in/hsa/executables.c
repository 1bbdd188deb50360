/* Code object readers, executables and their symbols. An executable takes one code object. */
#include "executables.h"

#include <stdio.h>
#include <stdlib.h>

struct reader {
    struct object object;
    const void *bytes; /* the program's */
    size_t size;
    char copy[];
};

struct executable {
    struct module module;
    uint64_t reader;
    msgpack_unpacked metadata;
    bool is_frozen;
};

hsa_status_t hsa_code_object_reader_create_from_memory(const void *code_object, size_t size,
                                                       hsa_code_object_reader_t *code_object_reader)
{
    STARTED_CALL();
    REQUIRE_ARGUMENT(code_object && size > 0 && code_object_reader);
    struct reader *reader = create_object(READER, sizeof *reader + size, RUNTIME);
    reader->bytes = code_object;
    reader->size = size;
    memcpy(reader->copy, code_object, size);
    code_object_reader->handle = reader->object.id;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t find_reader(hsa_code_object_reader_t handle, struct reader **reader)
{
    *reader = find_object(READER, handle.handle);
    REQUIRE(*reader, HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER,
            "%#lx is no reader, or is destroyed", handle.handle);
    if (memcmp((*reader)->bytes, (*reader)->copy, (*reader)->size) != 0)
        stop("use after free: a code object must outlive its reader");
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t code_object_reader)
{
    STARTED_CALL();
    struct reader *reader;
    TRY(find_reader(code_object_reader, &reader));
    for (const struct executable *each = oldest_object(MODULE); each; each = newer_object(each))
        if (each->reader == reader->object.id)
            stop("use after free: a reader must outlive its executables");
    destroy_object(reader);
    return HSA_STATUS_SUCCESS;
}

static void clean_up(void *record)
{
    struct executable *executable = record;
    msgpack_unpacked_destroy(&executable->metadata);
    clean_up_module(&executable->module);
}

hsa_status_t
hsa_executable_create_alt(hsa_profile_t profile,
                          hsa_default_float_rounding_mode_t default_float_rounding_mode,
                          const char *options, hsa_executable_t *executable)
{
    STARTED_CALL();
    (void)options;
    REQUIRE_ARGUMENT(executable && (profile == HSA_PROFILE_BASE || profile == HSA_PROFILE_FULL));
    REQUIRE(default_float_rounding_mode == HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR ||
                default_float_rounding_mode == HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO,
            HSA_STATUS_ERROR_INVALID_ARGUMENT, "the rounding mode must be NEAR or ZERO");
    struct object *created = create_object(MODULE, sizeof(struct executable), RUNTIME);
    created->clean_up = clean_up;
    executable->handle = created->id;
    return HSA_STATUS_SUCCESS;
}

#define EXECUTABLE_CALL(executable)                                                                \
    STARTED_CALL();                                                                                \
    struct executable *own = find_object(MODULE, (executable).handle);                             \
    REQUIRE(own, HSA_STATUS_ERROR_INVALID_EXECUTABLE, "%#lx is no executable, or is destroyed",    \
            (executable).handle)

/* The image names the GPU's processor, and may leave out features that the GPU's name has. */
static bool fits(msgpack_object target, int device)
{
    char own[ISA_NAME_SIZE], wanted[ISA_NAME_SIZE], *rest = wanted;
    if (target.type != MSGPACK_OBJECT_STR)
        return false;
    name_isa(device, own);
    snprintf(wanted, sizeof wanted, "%.*s", (int)target.via.str.size, target.via.str.ptr);
    size_t length = strlen(strsep(&rest, ":"));
    bool is_same = strncmp(own, wanted, length) == 0 && own[length] == ':';
    while (is_same && rest)
        is_same = strstr(own, strsep(&rest, ":"));
    return is_same;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t code_object_reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *loaded_code_object)
{
    EXECUTABLE_CALL(executable);
    (void)options;
    struct reader *reader;
    struct image image;
    int device;
    TRY(find_agent(agent, &device));
    TRY(find_reader(code_object_reader, &reader));
    REQUIRE(!own->is_frozen, HSA_STATUS_ERROR_FROZEN_EXECUTABLE, "the executable is frozen");
    REQUIRE(device != HOST, HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "the agent is no GPU");
    if (own->reader)
        stop("the stand-in takes one code object for each executable");
    if (!read_image(&image, reader->copy, reader->size, EM_AMDGPU, SHT_DYNSYM))
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    bool has_metadata = read_metadata(&image, &own->metadata);
    if (!has_metadata || !fits(member(own->metadata.data, "amdhsa.target"), device)) {
        free(image.header);
        return has_metadata ? HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS
                            : HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    }
    own->reader = reader->object.id;
    load_module(&own->module, device, image);
    if (loaded_code_object)
        loaded_code_object->handle = executable.handle;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options)
{
    EXECUTABLE_CALL(executable);
    (void)options;
    REQUIRE(!own->is_frozen, HSA_STATUS_ERROR_FROZEN_EXECUTABLE, "it is frozen already");
    own->is_frozen = true;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t executable)
{
    EXECUTABLE_CALL(executable);
    require_idle(executable.handle, executable.handle);
    destroy_object(own);
    return HSA_STATUS_SUCCESS;
}

static struct executable_symbol *symbol_of(struct executable *executable, const Elf64_Sym *entry,
                                           const char *name)
{
    msgpack_object_array kernels = member(executable->metadata.data, "amdhsa.kernels").via.array;
    struct executable_symbol *symbol;
    for (uint32_t i = 0; i < kernels.size; i++) {
        if (!is_text(member(kernels.ptr[i], ".symbol"), name))
            continue;
        msgpack_object_str text = member(kernels.ptr[i], ".name").via.str;
        char *kernel = memcpy(new_record(text.size + 1), text.ptr, text.size);
        symbol = kernel_of(&executable->module, entry, kernel, sizeof *symbol);
        symbol->kernel = kernels.ptr[i];
        free(kernel);
        return symbol;
    }
    return variable_of(&executable->module, entry, name, sizeof *symbol);
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *symbol_name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *symbol)
{
    EXECUTABLE_CALL(executable);
    REQUIRE_ARGUMENT(symbol_name && symbol);
    bool has_symbols = own->reader && agent && agent->handle == agent_of(own->module.device).handle;
    const Elf64_Sym *entry = has_symbols ? exported_symbol(&own->module.image, symbol_name) : NULL;
    if (!entry || ELF64_ST_TYPE(entry->st_info) != STT_OBJECT)
        return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
    symbol->handle = symbol_of(own, entry, symbol_name)->symbol.object.id;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t describe_variable(const struct symbol *variable, bool is_frozen,
                                      hsa_executable_symbol_info_t attribute, void *value)
{
    switch (attribute) {
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_TYPE, hsa_symbol_kind_t, HSA_SYMBOL_KIND_VARIABLE);
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, uint64_t,
               is_frozen ? variable->span.start : 0);
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, uint32_t, variable->span.size);
    default:
        stop("the stand-in has no answer for attribute %#x of a variable", attribute);
    }
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void *value)
{
    STARTED_CALL();
    const struct executable_symbol *symbol = find_object(SYMBOL, executable_symbol.handle);
    REQUIRE(symbol, HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL,
            "%#lx is no symbol, or its executable is destroyed", executable_symbol.handle);
    REQUIRE_ARGUMENT(value);
    bool is_frozen = ((const struct executable *)symbol->symbol.module)->is_frozen;
    msgpack_object kernel = symbol->kernel;
    if (kernel.type == MSGPACK_OBJECT_NIL)
        return describe_variable(&symbol->symbol, is_frozen, attribute, value);
    switch (attribute) {
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_TYPE, hsa_symbol_kind_t, HSA_SYMBOL_KIND_KERNEL);
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, uint64_t,
               is_frozen ? executable_symbol.handle : 0);
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, uint32_t,
               (number(kernel, ".kernarg_segment_size") + KERNARG_ALIGNMENT - 1) &
                   -KERNARG_ALIGNMENT);
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT, uint32_t,
               KERNARG_ALIGNMENT);
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, uint32_t,
               number(kernel, ".group_segment_fixed_size"));
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, uint32_t,
               number(kernel, ".private_segment_fixed_size"));
        ANSWER(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK, bool,
               number(kernel, ".uses_dynamic_stack"));
    default:
        stop("the stand-in has no answer for attribute %#x of a kernel", attribute);
    }
}
