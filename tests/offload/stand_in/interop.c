/* The program's own work on an interop object's stream, and memory that it has the runtime pin. */
#include "driver.h"

#ifndef ON_CUDA
#include <hsa/hsa.h>
#endif

static void *of_driver(const char *name)
{
    return dlsym(dlopen(BY_VENDOR("libcuda.so.1", "libhsa-runtime64.so.1"), RTLD_NOW), name);
}

static int value;

/* On CUDA the work sets the device's `value` to 7. On HSA it is a packet that does nothing. */
static void queue_foreign_work(omp_interop_t object)
{
    void *stream = omp_get_interop_ptr(object, omp_ipr_targetsync, NULL);
#ifdef ON_CUDA
    void *context = omp_get_interop_ptr(object, omp_ipr_device_context, NULL);
    int device = -1;
    CHECK(((int (*)(void *))of_driver("cuCtxSetCurrent"))(context) == 0);
    CHECK(((int (*)(int *))of_driver("cuCtxGetDevice"))(&device) == 0);
    CHECK(device == omp_get_interop_int(object, omp_ipr_device, NULL) && device == 1);
    CHECK(((int (*)(void *, unsigned, size_t, void *))of_driver("cuMemsetD32Async"))(
              copy_of(&value), 7, 1, stream) == 0);
#else
#define CALL(name, ...) ((__typeof__(name) *)of_driver(#name))(__VA_ARGS__)
    const hsa_agent_t *agent = omp_get_interop_ptr(object, omp_ipr_device, NULL);
    hsa_device_type_t type;
    CHECK(CALL(hsa_agent_get_info, *agent, HSA_AGENT_INFO_DEVICE, &type) == HSA_STATUS_SUCCESS);
    CHECK(type == HSA_DEVICE_TYPE_GPU);
    SET_ON_DEVICE(value, 7);
    hsa_queue_t *queue = stream;
    uint64_t index = CALL(hsa_queue_add_write_index_relaxed, queue, 1);
    ((hsa_barrier_and_packet_t *)queue->base_address)[index] =
        (hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND};
    CALL(hsa_signal_store_screlease, queue->doorbell_signal, (hsa_signal_value_t)index);
#endif
    CHECK(driver()->live("work") == 1);
}

static omp_interop_t start(void)
{
    omp_interop_t object = omp_interop_none;
    omp_set_default_device(1);
#pragma omp target enter data map(to : value)
#pragma omp interop init(targetsync : object)
    queue_foreign_work(object);
    return object;
}

CASE(use_and_destroy_wait_for_the_programs_work)
{
    omp_interop_t object = start();
#pragma omp interop use(object)
    CHECK(driver()->live("work") == 0 && ON_DEVICE(value) == 7);
    queue_foreign_work(object);
    long streams = driver()->live(BY_VENDOR("stream", "queue"));
#pragma omp interop destroy(object)
    CHECK(driver()->live("work") == 0 &&
          driver()->live(BY_VENDOR("stream", "queue")) == streams - 1);
}

CASE(a_dependent_task_comes_after_the_programs_work)
{
    omp_interop_t object = start();
    long pending = -1;
#pragma omp interop use(object) nowait depend(out : value)
#pragma omp task depend(inout : value) shared(pending)
    pending = driver()->live("work");
#pragma omp target update from(value) nowait depend(inout : value)
#pragma omp interop destroy(object) nowait depend(in : value)
#pragma omp taskwait
    CHECK(pending == 0 && value == 7 && object == omp_interop_none);
}

void *llvm_omp_target_lock_mem(void *start, size_t size, int device);
void llvm_omp_target_unlock_mem(void *start, int device);

CASE(locked_memory_is_copied_directly_until_its_last_unlock)
{
    char *host = aligned_alloc(4096, 2 * MIB), *device = omp_target_alloc(2 * MIB, 0);
    CHECK(llvm_omp_target_lock_mem(host, 2 * MIB, 0) && llvm_omp_target_lock_mem(host + 8, 8, 1));
    CHECK(!llvm_omp_target_lock_mem(host + 8, 2 * MIB, 0));
    EXPECT_MESSAGE("overlaps a pinned one");
    llvm_omp_target_unlock_mem(host + 8, 1);
    CHECK(omp_target_memcpy(device, memset(host, 1, 2 * MIB), 2 * MIB, 0, 0, 0, HOST) == 0);
    CHECK(driver()->calls(COPY_CALL) == 1 && AT(device + MIB) == 1);
    llvm_omp_target_unlock_mem(host, 0);
    CHECK(driver()->live("registration") == 0);
    llvm_omp_target_unlock_mem(host, 0);
    EXPECT_MESSAGE("was not pinned");
    free(host);
}
