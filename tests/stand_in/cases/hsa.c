/* driver.h for HSA, and the cases for its own rules. */
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdatomic.h>
#include <stdio.h>

#include "driver.h"

#define DO(call) CHECK((call) == HSA_STATUS_SUCCESS)

enum { QUEUE_SIZE = 64, MOST_STEPS = 256 };

const struct driver driver = {"hsa",
                              "hsa_amd_memory_pool_allocate",
                              HSA_STATUS_ERROR_OUT_OF_RESOURCES,
                              HSA_STATUS_ERROR_EXCEPTION,
                              HSA_STATUS_ERROR_MEMORY_FAULT,
                              HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
                              HSA_STATUS_ERROR_INVALID_CODE_OBJECT};

static hsa_agent_t cpu, gpu;
static hsa_amd_memory_pool_t device_pool, kernarg_pool;
static hsa_code_object_reader_t reader;
static hsa_executable_t executable;
static hsa_queue_t *queue;
static _Atomic hsa_status_t fault;

/* Each waits for the one before. */
static struct step {
    hsa_signal_t done;
    void *arguments;
} steps[MOST_STEPS];
static int step_count;

/* A kernel's one argument, and the hidden ones that it may read. */
struct arguments {
    void *data;
    uint32_t teams[3];
    uint16_t threads[3];
    char zeros[46];
    uint16_t dimensions;
    char rest[190];
};

static hsa_status_t take_pool(hsa_amd_memory_pool_t pool, void *result)
{
    bool allocates;
    uint32_t flags;
    DO(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED,
                                    &allocates));
    if (!allocates)
        return HSA_STATUS_SUCCESS;
    DO(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if (result == &device_pool || flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
        *(hsa_amd_memory_pool_t *)result = pool;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t take_agent(hsa_agent_t agent, void *unused)
{
    (void)unused;
    hsa_device_type_t type;
    DO(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    *(type == HSA_DEVICE_TYPE_GPU ? &gpu : &cpu) = agent;
    return hsa_amd_agent_iterate_memory_pools(
        agent, take_pool, type == HSA_DEVICE_TYPE_GPU ? &device_pool : &kernarg_pool);
}

static void note_fault(hsa_status_t status, hsa_queue_t *source, void *unused)
{
    (void)source, (void)unused;
    CHECK(status != (hsa_status_t)HSA_STATUS_ERROR_MEMORY_FAULT);
    fault = status;
}

static hsa_status_t note_memory_fault(const hsa_amd_event_t *event, void *unused)
{
    (void)unused;
    CHECK(event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT);
    fault = (hsa_status_t)HSA_STATUS_ERROR_MEMORY_FAULT;
    return HSA_STATUS_SUCCESS;
}

void start_driver(void)
{
    DO(hsa_init());
    DO(hsa_iterate_agents(take_agent, NULL));
}

void stop_driver(void)
{
    DO(hsa_queue_destroy(queue));
    CHECK(stand_in->live("signal") == 0);
    DO(hsa_shut_down());
}

int try_to_allocate(enum stand_in_memory kind, size_t size, void **result)
{
    hsa_status_t status = hsa_amd_memory_pool_allocate(
        kind == STAND_IN_DEVICE ? device_pool : kernarg_pool, size, 0, result);
    return status ? status : hsa_amd_agents_allow_access(1, &gpu, NULL, *result);
}

void release(void *memory)
{
    DO(hsa_amd_memory_pool_free(memory));
}

void *register_memory(void *host, size_t size)
{
    void *address;
    DO(hsa_amd_memory_lock(host, size, NULL, 0, &address));
    return address;
}

void unregister_memory(void *host)
{
    DO(hsa_amd_memory_unlock(host));
}

int try_to_load(const void *image, size_t size)
{
    DO(hsa_code_object_reader_create_from_memory(image, size, &reader));
    DO(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL,
                                 &executable));
    hsa_status_t status =
        hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL);
    return status ? status : hsa_executable_freeze(executable, NULL);
}

void unload(void)
{
    DO(hsa_executable_destroy(executable));
    DO(hsa_code_object_reader_destroy(reader));
}

#define ASK(attribute, value)                                                                      \
    DO(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_##attribute, value))

void *find_variable(const char *name, size_t *size)
{
    hsa_executable_symbol_t symbol;
    uint64_t address;
    uint32_t bytes;
    if (hsa_executable_get_symbol_by_name(executable, name, &gpu, &symbol) != HSA_STATUS_SUCCESS)
        return NULL;
    ASK(VARIABLE_ADDRESS, &address);
    ASK(VARIABLE_SIZE, &bytes);
    *size = bytes;
    return (void *)address;
}

static struct step *add_step(void)
{
    CHECK(step_count < MOST_STEPS);
    struct step *step = &steps[step_count++];
    step->arguments = NULL;
    DO(hsa_signal_create(1, 0, NULL, &step->done));
    return step;
}

static hsa_agent_t owner_of(const void *address)
{
    enum stand_in_memory kind = stand_in->kind_at(address);
    return kind == STAND_IN_DEVICE || kind == STAND_IN_GLOBAL ? gpu : cpu;
}

void queue_copy(void *to, const void *from, size_t size)
{
    struct step *step = add_step();
    DO(hsa_amd_memory_async_copy(to, owner_of(to), from, owner_of(from), size, step > steps,
                                 step > steps ? &step[-1].done : NULL, step->done));
}

static void submit(const void *packet)
{
    if (!queue) {
        DO(hsa_amd_register_system_event_handler(note_memory_fault, NULL));
        DO(hsa_queue_create(gpu, QUEUE_SIZE, HSA_QUEUE_TYPE_MULTI, note_fault, NULL, UINT32_MAX,
                            UINT32_MAX, &queue));
    }
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size)
        continue;
    memcpy((char *)queue->base_address + index % queue->size * 64, packet, 64);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

static hsa_kernel_dispatch_packet_t prepare(const char *name, uint32_t teams, uint16_t threads,
                                            void *argument)
{
    char descriptor[64];
    hsa_executable_symbol_t symbol;
    struct step *step = add_step();
    struct arguments *arguments = step->arguments = allocate(STAND_IN_PINNED, sizeof *arguments);
    *arguments = (struct arguments){argument, {teams, 1, 1}, {threads, 1, 1}, .dimensions = 1};
    hsa_kernel_dispatch_packet_t packet = {.header = HSA_PACKET_TYPE_KERNEL_DISPATCH,
                                           .setup = 1,
                                           .workgroup_size_x = threads,
                                           .workgroup_size_y = 1,
                                           .workgroup_size_z = 1,
                                           .grid_size_x = teams * threads,
                                           .grid_size_y = 1,
                                           .grid_size_z = 1,
                                           .kernarg_address = arguments,
                                           .completion_signal = step->done};
    snprintf(descriptor, sizeof descriptor, "%s.kd", name);
    DO(hsa_executable_get_symbol_by_name(executable, descriptor, &gpu, &symbol));
    ASK(KERNEL_OBJECT, &packet.kernel_object);
    ASK(KERNEL_GROUP_SEGMENT_SIZE, &packet.group_segment_size);
    ASK(KERNEL_PRIVATE_SEGMENT_SIZE, &packet.private_segment_size);
    return packet;
}

void queue_kernel(const char *name, uint32_t teams, uint32_t threads, void *argument)
{
    if (step_count > 0)
        submit(&(hsa_barrier_and_packet_t){HSA_PACKET_TYPE_BARRIER_AND,
                                           .dep_signal = {steps[step_count - 1].done}});
    hsa_kernel_dispatch_packet_t packet = prepare(name, teams, threads, argument);
    submit(&packet);
}

static hsa_signal_value_t wait_once(hsa_signal_t signal)
{
    return hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, 1000000,
                                     HSA_WAIT_STATE_BLOCKED);
}

static int wait_for(hsa_signal_t signal)
{
    hsa_signal_value_t value;
    while ((value = wait_once(signal)) > 0 && !fault)
        continue;
    return value > 0 ? (int)fault : (int)value;
}

int wait_for_work(void)
{
    int status = wait_for(steps[step_count - 1].done);
    for (; status == 0 && step_count > 0; step_count--) {
        DO(hsa_signal_destroy(steps[step_count - 1].done));
        release(steps[step_count - 1].arguments);
    }
    return status;
}

/* ---- Cases ---- */

CASE(a_call_needs_hsa_init)
{
    EXPECT_BROKEN_RULE("hsa_init has not succeeded");
    hsa_iterate_agents(take_agent, NULL);
}

/* A grant replaces the ones before it. */
static uint64_t *withdrawn_memory(void)
{
    uint64_t *memory = allocate(STAND_IN_PINNED, sizeof(struct arguments));
    DO(hsa_amd_agents_allow_access(1, &cpu, NULL, memory));
    return memory;
}

CASE(a_copy_needs_a_grant)
{
    EXPECT_BROKEN_RULE("GPU 0 has no access");
    begin();
    queue_copy(allocate(STAND_IN_DEVICE, 8), withdrawn_memory(), 8);
}

CASE(a_kernel_needs_a_grant)
{
    EXPECT_END(0, "to which it has no access");
    begin();
    load();
    queue_kernel("number_threads", 1, 1, withdrawn_memory());
    CHECK(wait_for_work() == HSA_STATUS_ERROR_MEMORY_FAULT);
}

CASE(a_copy_from_the_host_names_the_cpu)
{
    EXPECT_BROKEN_RULE("gets no copy engine");
    begin();
    hsa_amd_memory_async_copy(allocate(STAND_IN_DEVICE, 8), gpu, allocate(STAND_IN_PINNED, 8), gpu,
                              8, 0, NULL, add_step()->done);
}

CASE(a_copy_needs_locked_memory)
{
    EXPECT_BROKEN_RULE("neither locked nor from a pool");
    begin();
    queue_copy(allocate(STAND_IN_DEVICE, 8), &(uint64_t){0}, 8);
}

CASE(a_wait_can_return_early)
{
    begin();
    queue_copy(allocate(STAND_IN_DEVICE, 8), allocate(STAND_IN_PINNED, 8), 8);
    CHECK(wait_once(steps[0].done) == 1);
    CHECK(wait_once(steps[0].done) == 0);
}

CASE(a_reader_must_outlive_its_executable)
{
    EXPECT_BROKEN_RULE("a reader must outlive");
    begin();
    load();
    hsa_code_object_reader_destroy(reader);
}

CASE(only_the_barrier_bit_orders_two_kernels)
{
    begin();
    load();
    uint64_t *words = allocate(STAND_IN_PINNED, 24);
    for (int i = 0; i < 3; i++) {
        hsa_kernel_dispatch_packet_t packet = prepare("number_threads", 1, 1, &words[i]);
        packet.header |= (i == 2) << HSA_PACKET_HEADER_BARRIER;
        submit(&packet);
    }
    CHECK(wait_for(steps[1].done) == 0 && words[1] == 1000 && words[0] != 1000);
    CHECK(wait_for(steps[2].done) == 0 && words[0] == 1000);
}

CASE(a_full_queue_makes_room)
{
    begin();
    load();
    uint64_t *words = allocate(STAND_IN_PINNED, 4 * KIB);
    for (int i = 0; i < 2 * QUEUE_SIZE; i++) {
        words[i] = 1;
        queue_kernel("add_to_total", 1, 1, &words[i]);
    }
    CHECK(wait_for_work() == 0);
    for (int i = 0; i < 2 * QUEUE_SIZE; i++)
        CHECK(words[i] == 41UL + i);
}

/* MISTAKE spoils `packet` or `arguments` before the doorbell, and LATER after it. */
#define CATCHES(name, kernel, text, mistake, later)                                                \
    CASE(name##_is_caught, .variable = "STAND_IN_KERNELS=skip")                                    \
    {                                                                                              \
        EXPECT_BROKEN_RULE(text);                                                                  \
        begin();                                                                                   \
        load();                                                                                    \
        hsa_kernel_dispatch_packet_t packet = prepare(kernel, 3, 64, NULL);                        \
        __attribute__((unused)) struct arguments *arguments = packet.kernarg_address;              \
        (void)(mistake);                                                                           \
        submit(&packet);                                                                           \
        (void)(later);                                                                             \
        wait_for_work();                                                                           \
    }

CATCHES(a_grid_in_teams, "trap", "no whole number of teams", packet.grid_size_x = 3, 0)
CATCHES(an_empty_dimension, "trap", "dimension 2", packet.grid_size_z = 0, 0)
CATCHES(a_wrong_hidden_argument, "number_threads", "hidden_block_count_x is 2, and should be 3",
        arguments->teams[0] = 2, 0)
CATCHES(a_small_group_segment, "use_200_shared_bytes", "not from 200",
        packet.group_segment_size = 0, 0)
CATCHES(recursion_without_a_stack, "recurse", "no room for the kernel's stack", 0, 0)
CATCHES(ordinary_memory_for_arguments, "trap", "from a kernarg pool",
        packet.kernarg_address = steps, 0)
CATCHES(a_missing_grant_for_arguments, "trap", "no access to the arguments",
        packet.kernarg_address = withdrawn_memory(), 0)
CATCHES(early_reuse_of_arguments, "trap", "have changed before", 0, arguments->data = steps)
CATCHES(early_reuse_of_a_slot, "trap", "overwritten", 0, memset(queue->base_address, 0, 64))
