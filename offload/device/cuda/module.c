/* Cubins as the CUDA driver's modules. */
#include "offload/base/records.h"
#include "offload/device/cuda/context.h"

struct module {
    const struct oa_cuda_context *context;
    CUmodule handle;
};

oa_status oa_cuda_load(void *context, const void *bytes, size_t size, void **result,
                       struct oa_complaint *complaint)
{
    struct module module = {.context = context};
    OA_TRY(
        OA_IN_CONTEXT(module.context, OA_OURS, complaint, cuModuleLoadData, &module.handle, bytes));
    oa_cuda_make_room_for_stacks(module.context, bytes, size);
    *result = memcpy(oa_records_require(NULL, sizeof module), &module, sizeof module);
    return OA_OK;
}

oa_status oa_cuda_unload(void *loaded, struct oa_complaint *complaint)
{
    struct module module = *(struct module *)loaded;
    oa_free(loaded);
    return OA_IN_CONTEXT(module.context, OA_OURS, complaint, cuModuleUnload, module.handle);
}

oa_status oa_cuda_find_variable(void *loaded, const char *name, struct oa_range *range,
                                struct oa_complaint *complaint)
{
    const struct module *module = loaded;
    const struct oa_cuda_context *context = module->context;
    CUdeviceptr address = 0;
    size_t size = 0;
    OA_TRY(oa_cuda_enter(context->gpu, complaint));
    CUresult result = context->calls.cuModuleGetGlobal(&address, &size, module->handle, name);
    *range = result == CUDA_SUCCESS ? oa_range_at(address, size) : (struct oa_range){0, 0};
    return oa_cuda_conclude(context, "cuModuleGetGlobal",
                            result == CUDA_ERROR_NOT_FOUND ? CUDA_SUCCESS : result, complaint);
}

oa_status oa_cuda_find_kernel(void *loaded, const char *name, struct oa_gpu_code *code,
                              struct oa_complaint *complaint)
{
    const struct module *module = loaded;
    const struct oa_cuda_context *context = module->context;
    CUfunction function = NULL;
    int threads = 0, shared_bytes = 0;
    OA_TRY(OA_IN_CONTEXT(context, OA_OURS, complaint, cuModuleGetFunction, &function,
                         module->handle, name));
    OA_TRY(OA_IN_CONTEXT(context, OA_OURS, complaint, cuFuncGetAttribute, &threads,
                         CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    OA_TRY(OA_IN_CONTEXT(context, OA_OURS, complaint, cuFuncGetAttribute, &shared_bytes,
                         CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    *code = (struct oa_gpu_code){.handle = (uintptr_t)function,
                                 .most_threads = (uint32_t)threads,
                                 .shared_bytes = (uint32_t)shared_bytes};
    return OA_OK;
}
