/* Code objects as the HSA runtime's executables. */
#include "offload/base/records.h"
#include "offload/base/settings.h"
#include "offload/device/hsa/context.h"
#include "offload/device/hsa/target.h"

/* For each thread of a kernel whose calls the compiler cannot bound. */
enum { USUAL_STACK_BYTES = 16 * 1024 };

static oa_status build(struct oa_hsa_module *module, size_t size, struct oa_complaint *complaint)
{
    const struct oa_hsa_context *context = module->context;
    hsa_agent_t agent = context->gpu->agent;
    hsa_profile_t profile = HSA_PROFILE_BASE;
    hsa_code_object_reader_t reader = {0};
    hsa_executable_t executable = {0};
    OA_TRY(OA_ON_AGENT(context, OA_SHARED, complaint, hsa_agent_get_info, agent,
                       HSA_AGENT_INFO_PROFILE, &profile));
    OA_TRY(OA_ON_AGENT(context, OA_OURS, complaint, hsa_code_object_reader_create_from_memory,
                       module->bytes, size, &reader));
    module->reader = reader;
    OA_TRY(OA_ON_AGENT(context, OA_OURS, complaint, hsa_executable_create_alt, profile,
                       HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &executable));
    module->executable = executable;
    OA_TRY(OA_ON_AGENT(context, OA_OURS, complaint, hsa_executable_load_agent_code_object,
                       executable, agent, reader, NULL, NULL));
    return OA_ON_AGENT(context, OA_OURS, complaint, hsa_executable_freeze, executable, NULL);
}

oa_status oa_hsa_load(void *context, const void *bytes, size_t size, void **result,
                      struct oa_complaint *complaint)
{
    struct oa_complaint later;
    struct oa_hsa_module *module = oa_records_require(NULL, sizeof *module + size);
    *module = (struct oa_hsa_module){context, .version = oa_hsa_image_version(bytes, size)};
    memcpy(module->bytes, bytes, size);
    oa_status status = build(module, size, complaint);
    if (status == OA_OK)
        *result = module;
    else
        oa_hsa_unload(module, &later);
    return status;
}

oa_status oa_hsa_unload(void *loaded, struct oa_complaint *complaint)
{
    struct oa_hsa_module *module = loaded;
    oa_status status = OA_OK;
    if (module->executable.handle)
        status = OA_ON_AGENT(module->context, OA_OURS, complaint, hsa_executable_destroy,
                             module->executable);
    if (module->reader.handle && status == OA_OK)
        status = OA_ON_AGENT(module->context, OA_OURS, complaint, hsa_code_object_reader_destroy,
                             module->reader);
    oa_free(module);
    return status;
}

/* ---- Symbols ---- */

static hsa_status_t find(const struct oa_hsa_module *module, const char *name,
                         hsa_executable_symbol_t *symbol)
{
    return module->context->calls.hsa_executable_get_symbol_by_name(
        module->executable, name, &module->context->gpu->agent, symbol);
}

static oa_status check_found(const struct oa_hsa_module *module, hsa_status_t result,
                             struct oa_complaint *complaint)
{
    return oa_hsa_check(module->context->gpu->calls, "hsa_executable_get_symbol_by_name", result,
                        complaint);
}

#define ASK(attribute, value)                                                                      \
    OA_TRY(OA_ON_AGENT(module->context, OA_OURS, complaint, hsa_executable_symbol_get_info,        \
                       symbol, HSA_EXECUTABLE_SYMBOL_INFO_##attribute, value))

oa_status oa_hsa_find_variable(void *loaded, const char *name, struct oa_range *range,
                               struct oa_complaint *complaint)
{
    const struct oa_hsa_module *module = loaded;
    hsa_executable_symbol_t symbol = {0};
    uint64_t address = 0;
    uint32_t size = 0;
    hsa_status_t result = find(module, name, &symbol);
    if (result != HSA_STATUS_ERROR_INVALID_SYMBOL_NAME) {
        OA_TRY(check_found(module, result, complaint));
        ASK(VARIABLE_ADDRESS, &address);
        ASK(VARIABLE_SIZE, &size);
    }
    *range = oa_range_at(address, size);
    return OA_OK;
}

oa_status oa_hsa_find_kernel(void *loaded, const char *name, struct oa_gpu_code *code,
                             struct oa_complaint *complaint)
{
    static const char suffix[] = ".kd";
    const struct oa_hsa_module *module = loaded;
    hsa_executable_symbol_t symbol = {0};
    bool has_dynamic_stack = false;
    char *descriptor = oa_records_require(NULL, strlen(name) + sizeof suffix);
    memcpy(stpcpy(descriptor, name), suffix, sizeof suffix);
    hsa_status_t result = find(module, descriptor, &symbol);
    oa_free(descriptor);
    OA_TRY(check_found(module, result, complaint));
    /* The runtime does not tell a kernel's own bound, but its environment does. */
    *code = (struct oa_gpu_code){.most_threads = UINT32_MAX};
    ASK(KERNEL_OBJECT, &code->handle);
    ASK(KERNEL_KERNARG_SEGMENT_SIZE, &code->argument_bytes);
    ASK(KERNEL_GROUP_SEGMENT_SIZE, &code->shared_bytes);
    ASK(KERNEL_PRIVATE_SEGMENT_SIZE, &code->private_bytes);
    ASK(KERNEL_DYNAMIC_CALLSTACK, &has_dynamic_stack);
    size_t stack = oa_gpu_settings()->stack_bytes;
    if (has_dynamic_stack)
        code->private_bytes += (uint32_t)(stack > 0 ? stack : USUAL_STACK_BYTES);
    return OA_OK;
}
