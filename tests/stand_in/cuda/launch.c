/* Launches. The arguments are copied at once, and the kernel runs when somebody waits for it. */
#include "../core/control.h"
#include "modules.h"

struct launch {
    struct work work; /* its payload is the arguments */
    const struct function *function;
    struct stand_in_launch sizes;
};

static void run(struct work *work)
{
    const struct launch *launch = (struct launch *)work;
    if (is_ruined(work))
        return;
    CUresult error = planned_failure("queued kernel");
    if (!error) {
        enum gpusim_status status = run_kernel(&launch->function->symbol, &launch->sizes,
                                               work->payload, launch->function->parameter_bytes);
        error = status == GPUSIM_OK     ? CUDA_SUCCESS
                : status == GPUSIM_TRAP ? CUDA_ERROR_LAUNCH_FAILED
                                        : CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    if (error)
        fail_fatally(work, error);
}

/* A program's clauses may ask for too much, so none of this is misuse. */
static CUresult check_sizes(const struct function *function, const struct stand_in_launch *sizes)
{
    const uint32_t most_teams[] = {INT32_MAX, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT};
    const uint32_t most_threads[] = {MAX_THREADS_PER_BLOCK, MAX_THREADS_PER_BLOCK, MAX_BLOCK_DEPTH};
    uint32_t threads = 1;
    for (int i = 0; i < 3; i++) {
        if (sizes->teams[i] == 0 || sizes->teams[i] > most_teams[i] || sizes->threads[i] == 0 ||
            sizes->threads[i] > most_threads[i])
            return CUDA_ERROR_INVALID_VALUE;
        threads *= sizes->threads[i];
    }
    return threads > function->most_threads ||
                   sizes->dynamic_shared_bytes > function->most_dynamic_bytes
               ? CUDA_ERROR_INVALID_VALUE
               : CUDA_SUCCESS;
}

static CUresult find_buffer(const struct function *function, void **extra, const void **buffer)
{
    const size_t *size = NULL;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        REQUIRE_VALUE(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER ||
                      *extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            *buffer = extra[1];
        else
            size = extra[1];
    }
    REQUIRE_VALUE(*buffer && size);
    REQUIRE(*size == function->parameter_bytes, CUDA_ERROR_INVALID_VALUE,
            "the kernel takes %u bytes, and is given %zu", function->parameter_bytes, *size);
    return CUDA_SUCCESS;
}

static void *copy_arguments(const struct function *function, void **each, const void *buffer)
{
    char *arguments = new_record(function->parameter_bytes);
    if (buffer)
        memcpy(arguments, buffer, function->parameter_bytes);
    for (uint32_t i = 0; each && i < function->parameter_count; i++)
        memcpy(arguments + function->parameters[i].offset, each[i], function->parameters[i].size);
    return arguments;
}

CUresult cuLaunchKernel(CUfunction f, unsigned int gridDimX, unsigned int gridDimY,
                        unsigned int gridDimZ, unsigned int blockDimX, unsigned int blockDimY,
                        unsigned int blockDimZ, unsigned int sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra)
{
    STREAM_CALL(hStream);
    struct function *function;
    const void *buffer = NULL;
    TRY(find_function(f, &function));
    const struct module *module = function->symbol.module;
    REQUIRE(module->object.owner == context->object.id &&
                stream->object.owner == context->object.id,
            CUDA_ERROR_INVALID_HANDLE, "the function or the stream is of another context");
    REQUIRE_VALUE(!(kernelParams && extra));
    REQUIRE_VALUE(kernelParams || extra || function->parameter_count == 0);
    if (extra)
        TRY(find_buffer(function, extra, &buffer));
    struct stand_in_launch sizes = {context->device,
                                    {gridDimX, gridDimY, gridDimZ},
                                    {blockDimX, blockDimY, blockDimZ},
                                    sharedMemBytes,
                                    context->limits[CU_LIMIT_STACK_SIZE]};
    TRY(check_sizes(function, &sizes));

    struct launch *launch = create_work(sizeof *launch, 0, run);
    launch->work.payload = copy_arguments(function, kernelParams, buffer);
    launch->work.uses[0] = module->object.id;
    launch->function = function;
    launch->sizes = latest_launch = sizes;
    context->has_launched = true;
    enqueue(stream, &launch->work);
    return CUDA_SUCCESS;
}
