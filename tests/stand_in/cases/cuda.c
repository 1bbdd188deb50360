/* driver.h for CUDA, and the cases for its own rules. */
#include <cuda.h>

#include "driver.h"
#include "support/process.h"

#define DO(call) CHECK((call) == CUDA_SUCCESS)

const struct driver driver = {"cuda",
                              "cuMemAlloc",
                              CUDA_ERROR_OUT_OF_MEMORY,
                              CUDA_ERROR_LAUNCH_FAILED,
                              CUDA_ERROR_ILLEGAL_ADDRESS,
                              CUDA_ERROR_NO_BINARY_FOR_GPU,
                              CUDA_ERROR_INVALID_IMAGE};

static CUcontext context;
static CUstream stream;
static CUmodule module;

void start_driver(void)
{
    DO(cuInit(0));
    DO(cuDevicePrimaryCtxRetain(&context, 0));
    DO(cuCtxSetCurrent(context));
    DO(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
}

void stop_driver(void)
{
    DO(cuStreamDestroy(stream));
    DO(cuDevicePrimaryCtxRelease(0));
}

int try_to_allocate(enum stand_in_memory kind, size_t size, void **result)
{
    return kind == STAND_IN_DEVICE ? cuMemAlloc((CUdeviceptr *)result, size)
                                   : cuMemAllocHost(result, size);
}

void release(void *memory)
{
    DO(stand_in->kind_at(memory) == STAND_IN_PINNED ? cuMemFreeHost(memory)
                                                    : cuMemFree((CUdeviceptr)memory));
}

void *register_memory(void *host, size_t size)
{
    CUdeviceptr address;
    DO(cuMemHostRegister(host, size, CU_MEMHOSTREGISTER_DEVICEMAP));
    DO(cuMemHostGetDevicePointer(&address, host, 0));
    return (void *)address;
}

void unregister_memory(void *host)
{
    DO(cuMemHostUnregister(host));
}

int try_to_load(const void *image, size_t size)
{
    (void)size;
    return cuModuleLoadData(&module, image);
}

void unload(void)
{
    DO(cuModuleUnload(module));
}

void *find_variable(const char *name, size_t *size)
{
    CUdeviceptr address;
    return cuModuleGetGlobal(&address, size, module, name) == CUDA_SUCCESS ? (void *)address : NULL;
}

void queue_copy(void *to, const void *from, size_t size)
{
    DO(cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream));
}

static CUfunction function_named(const char *name)
{
    CUfunction function;
    DO(cuModuleGetFunction(&function, module, name));
    return function;
}

static CUresult launch(const char *name, uint32_t teams, uint32_t threads, uint32_t shared_bytes,
                       void *arguments, size_t size)
{
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    return cuLaunchKernel(function_named(name), teams, 1, 1, threads, 1, 1, shared_bytes, stream,
                          NULL, extra);
}

void queue_kernel(const char *name, uint32_t teams, uint32_t threads, void *argument)
{
    DO(launch(name, teams, threads, 0, (void *)&argument, sizeof argument));
}

int wait_for_work(void)
{
    return cuStreamSynchronize(stream);
}

/* ---- Cases ---- */

CASE(a_call_needs_cuInit)
{
    EXPECT_BROKEN_RULE("cuDeviceGetCount: cuInit has not succeeded");
    cuDeviceGetCount(&(int){0});
}

static void *allocate_in_thread(void *result)
{
    *(int *)result = try_to_allocate(STAND_IN_DEVICE, 8, &(void *){NULL});
    return NULL;
}

CASE(another_thread_has_no_context)
{
    EXPECT_BROKEN_RULE("cuMemAlloc: there is no current context");
    begin();
    join_thread(start_thread(allocate_in_thread, &(int){0}));
}

CASE(misuse_can_give_the_real_code, .variable = "STAND_IN_MISUSE=return")
{
    int result;
    begin();
    join_thread(start_thread(allocate_in_thread, &result));
    CHECK(result == CUDA_ERROR_INVALID_CONTEXT);
}

CASE(only_an_event_orders_two_streams)
{
    begin();
    uint64_t *words = allocate(STAND_IN_PINNED, 24);
    CUstream other;
    CUevent event;
    words[0] = 1, words[1] = words[2] = 0;
    DO(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    DO(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    DO(cuMemcpyAsync((CUdeviceptr)&words[1], (CUdeviceptr)&words[0], 8, other));
    DO(cuEventRecord(event, other));
    queue_copy(&words[2], &words[1], 8);
    CHECK(wait_for_work() == 0 && words[2] == 0 && cuEventQuery(event) == CUDA_ERROR_NOT_READY);
    DO(cuStreamWaitEvent(stream, event, 0));
    queue_copy(&words[2], &words[1], 8);
    CHECK(wait_for_work() == 0 && words[2] == 1 && cuEventQuery(event) == CUDA_SUCCESS);
}

CASE(stream_ordered_memory_is_not_there_for_other_streams)
{
    EXPECT_BROKEN_RULE("before its stream has come to its allocation");
    begin();
    CUstream other;
    CUdeviceptr memory;
    DO(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    DO(cuMemAllocAsync(&memory, 8, other));
    queue_copy((void *)memory, allocate(STAND_IN_PINNED, 8), 8);
    wait_for_work();
}

static int write_on_another_gpu(bool enables_access)
{
    CUcontext peer;
    begin();
    load();
    DO(cuDevicePrimaryCtxRetain(&peer, 1));
    DO(cuCtxPushCurrent(peer));
    void *memory = allocate(STAND_IN_DEVICE, 8);
    DO(cuCtxPopCurrent(NULL));
    if (enables_access)
        DO(cuCtxEnablePeerAccess(peer, 0));
    queue_kernel("number_threads", 1, 1, memory);
    return wait_for_work();
}

CASE(a_kernel_faults_on_another_gpus_memory, .variable = "STAND_IN_DEVICES=2")
{
    CHECK(write_on_another_gpu(false) == CUDA_ERROR_ILLEGAL_ADDRESS);
    CHECK(try_to_allocate(STAND_IN_DEVICE, 8, &(void *){NULL}) == CUDA_ERROR_ILLEGAL_ADDRESS);
}

CASE(a_kernel_reaches_a_peers_memory, .variable = "STAND_IN_DEVICES=2")
{
    CHECK(write_on_another_gpu(true) == CUDA_SUCCESS);
}

CASE(a_function_belongs_to_its_context, .variable = "STAND_IN_DEVICES=2")
{
    EXPECT_BROKEN_RULE("of another context");
    begin();
    load();
    CUfunction function = function_named("trap");
    DO(cuCtxCreate(&context, NULL, 0, 1));
    cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){(void *)&context}, NULL);
}

CASE(parameters_lie_where_the_cubin_says)
{
    begin();
    load();
    uint64_t *data = allocate(STAND_IN_PINNED, 8);
    void *parameters[] = {&(char){3}, (void *)&data, &(int){40000}};
    DO(cuLaunchKernel(function_named("take_three_sizes"), 1, 1, 1, 1, 1, 1, 0, stream, parameters,
                      NULL));
    CHECK(wait_for_work() == 0 && data[0] == 40003);
}

CASE(a_buffer_of_the_wrong_size_is_caught)
{
    EXPECT_BROKEN_RULE("the kernel takes 8 bytes, and is given 16");
    begin();
    load();
    launch("trap", 1, 1, 0, (uint64_t[2]){0}, 16);
}

CASE(a_launch_has_the_gpus_limits, .variable = "STAND_IN_KERNELS=skip")
{
    const char *name = "use_200_shared_bytes";
    uint64_t argument = 0;
    int bytes;
    begin();
    load();
    DO(cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function_named(name)));
    CHECK(bytes == 200);
    DO(launch(name, 1, 1024, 48 * KIB - 200, &argument, 8));
    CHECK(launch(name, 0, 1, 0, &argument, 8) == CUDA_ERROR_INVALID_VALUE);
    CHECK(launch(name, 1, 1025, 0, &argument, 8) == CUDA_ERROR_INVALID_VALUE);
    CHECK(launch(name, 1, 1, 48 * KIB - 199, &argument, 8) == CUDA_ERROR_INVALID_VALUE);
    DO(cuFuncSetAttribute(function_named(name), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                          100 * KIB));
    DO(launch(name, 1, 1, 100 * KIB, &argument, 8));
    CHECK(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, MIB) == CUDA_ERROR_INVALID_VALUE);
}
