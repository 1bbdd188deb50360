/* Copies and fills. */
#include "../core/transfer.h"
#include "runtime.h"

struct copy {
    struct transfer transfer;
    uint32_t dependencies; /* how many of the signals in the payload have yet to be seen at 0 */
    int device;            /* the agent that does the work: the source's if that is a GPU */
};

static void require_access(uintptr_t address, size_t size, int device)
{
    const struct allocation *allocation = allocation_at(address);
    if (!allocation && (device == HOST || is_mapped_in_place((struct span){address, size}, device)))
        return;
    if (!allocation && registration_over((struct span){address, 1}))
        stop("%#lx is the host's address of locked memory, and a GPU needs its own", address);
    if (!allocation)
        stop("%#lx is neither locked nor from a pool, or is freed", address);
    if (!span_holds(allocation->span, address, size))
        stop("%zu bytes at %#lx reach past their allocation", size, address);
    if (!(allocation->access & bit(device)) && device == HOST)
        stop("the CPU has no access to %#lx", address);
    if (!(allocation->access & bit(device)))
        stop("GPU %d has no access to %#lx", device, address);
}

static void require_both(const struct copy *copy)
{
    require_access(copy->transfer.to, copy->transfer.size, copy->device);
    require_access(copy->transfer.from, copy->transfer.size, copy->device);
}

/* ROCr believes the agents. It gives a copy within one GPU to a kernel, which takes compute units
 * and waits behind others, where one to or from the CPU gets a copy engine. */
static void require_true_agent(const void *address, int device)
{
    const struct allocation *allocation = allocation_at((uintptr_t)address);
    if (device != HOST && (!allocation || allocation->kind == STAND_IN_PINNED ||
                           allocation->kind == STAND_IN_REGISTERED))
        stop("%p is the host's memory, and with one GPU as both agents it gets no copy engine",
             address);
}

static bool is_ready(struct work *work, uint64_t *helper)
{
    struct copy *copy = (struct copy *)work;
    const hsa_signal_t *signals = work->payload;
    for (; copy->dependencies > 0; copy->dependencies--) {
        if (!is_zero(signals[copy->dependencies - 1], helper))
            return false;
        count_dependent(signals[copy->dependencies - 1], -1);
    }
    return true;
}

/* A grant may have been replaced while the copy was queued. */
static void run(struct work *work)
{
    require_both((struct copy *)work);
    complete(work, run_transfer((struct transfer *)work) != 0);
}

hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src,
                                       hsa_agent_t src_agent, size_t size, uint32_t num_dep_signals,
                                       const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal)
{
    STARTED_CALL();
    int to_device, from_device;
    struct signal *completion, *dependency;
    REQUIRE_ARGUMENT(dst && src && completion_signal.handle && (!num_dep_signals || dep_signals));
    TRY(find_agent(dst_agent, &to_device));
    TRY(find_agent(src_agent, &from_device));
    TRY(find_signal(completion_signal, &completion));
    for (uint32_t i = 0; i < num_dep_signals; i++)
        TRY(find_signal(dep_signals[i], &dependency));
    if (size == 0)
        return HSA_STATUS_SUCCESS;
    if (completion->dependents > 0 && !lowering_work(completion))
        stop("earlier work waits for this later copy, which can deadlock");

    struct copy *copy =
        create_transfer(sizeof *copy, RUNTIME, run, (uintptr_t)dst, (uintptr_t)src, size);
    struct work *work = &copy->transfer.work;
    hsa_signal_t *signals = work->payload = new_record(num_dep_signals * sizeof *signals);
    for (uint32_t i = 0; i < num_dep_signals; i++)
        count_dependent(signals[i] = dep_signals[i], 1);
    copy->dependencies = num_dep_signals;
    copy->device = from_device != HOST ? from_device : to_device;
    work->is_ready = is_ready;
    expect_completion(work, completion);
    require_both(copy);
    if (to_device == from_device) {
        require_true_agent(dst, to_device);
        require_true_agent(src, from_device);
    }
    return HSA_STATUS_SUCCESS;
}

/* The synchronous calls wait for nothing that is queued. */
hsa_status_t hsa_memory_copy(void *dst, const void *src, size_t size)
{
    STARTED_CALL();
    REQUIRE_ARGUMENT(dst && src);
    copy_bytes((uintptr_t)dst, (uintptr_t)src, size);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_fill(void *ptr, uint32_t value, size_t count)
{
    STARTED_CALL();
    REQUIRE_ARGUMENT(ptr && (uintptr_t)ptr % sizeof value == 0);
    const struct allocation *allocation = allocation_at((uintptr_t)ptr);
    REQUIRE(allocation && count <= SIZE_MAX / sizeof value &&
                span_holds(allocation->span, (uintptr_t)ptr, count * sizeof value),
            HSA_STATUS_ERROR_INVALID_ALLOCATION, "%zu words at %p are not the runtime's", count,
            ptr);
    fill_bytes((uintptr_t)ptr, value, count * sizeof value);
    return HSA_STATUS_SUCCESS;
}
