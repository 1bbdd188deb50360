/* A tool gets the `emi` form of a callback if it has set that, and then chooses the identifiers.
 * Otherwise it gets the older form, with identifiers that are counted here. */
#include "offload/observe/ompt.h"

#include <pthread.h>
#include <stdatomic.h>

#include "offload/base/clock.h"
#include "offload/base/libomp.h"
#include "offload/device/device.h"
#include "offload/observe/trace.h"

/* Set while libomp connects, and constant afterwards. */
static struct {
    int (*get_callback)(int event, oa_ompt_function **callback);
    void *(*get_task)(void), *(*get_target_task)(void);
    int (*get_host_number)(void);
} libomp;

/* Relaxed: libomp ends the tool at exit, and only events that race with that could miss it. */
static atomic_bool has_tool;

static oa_ompt_function *callback_for(enum oa_ompt_event event)
{
    oa_ompt_function *callback = NULL;
    return atomic_load_explicit(&has_tool, memory_order_relaxed) &&
                   libomp.get_callback(event, &callback)
               ? callback
               : NULL;
}

static uint64_t new_id(void)
{
    static _Atomic uint64_t latest;
    /* Relaxed: they only have to differ. */
    return atomic_fetch_add_explicit(&latest, 1, memory_order_relaxed) + 1;
}

/* ---- Connecting ---- */

static int connected(oa_ompt_lookup *lookup, int host, void *data)
{
    (void)host, (void)data;
    libomp.get_callback = (__typeof__(libomp.get_callback))lookup("ompt_get_callback");
    libomp.get_task = (void *(*)(void))lookup("ompt_get_task_data");
    libomp.get_target_task = (void *(*)(void))lookup("ompt_get_target_task_data");
    libomp.get_host_number = (int (*)(void))oa_libomp_function("omp_get_initial_device");
    atomic_store_explicit(&has_tool,
                          libomp.get_callback && libomp.get_task && libomp.get_target_task &&
                              libomp.get_host_number,
                          memory_order_relaxed);
    return 1;
}

static void disconnected(void *data)
{
    (void)data;
    atomic_store_explicit(&has_tool, false, memory_order_relaxed);
}

bool oa_ompt_connect(void)
{
    static struct {
        int (*initialize)(oa_ompt_lookup *lookup, int host, void *data);
        void (*finalize)(void *data);
        uint64_t data;
    } ends = {connected, disconnected, 0};
    static const enum oa_ompt_event events[] = {
        OA_OMPT_TARGET,      OA_OMPT_DATA_OP,           OA_OMPT_SUBMIT,
        OA_OMPT_TARGET_EMI,  OA_OMPT_DATA_OP_EMI,       OA_OMPT_SUBMIT_EMI,
        OA_OMPT_DEVICE_LOAD, OA_OMPT_DEVICE_INITIALIZE, OA_OMPT_DEVICE_FINALIZE};
    void (*connect)(void *ends) = (void (*)(void *))oa_libomp_function("ompt_libomp_connect");
    if (connect)
        connect(&ends);
    for (size_t i = 0; i < OA_COUNT(events); i++)
        if (callback_for(events[i]))
            return true;
    return false;
}

/* ---- Devices ---- */

/* Held while the tool hears of a device's start or end, so that no event of the device overtakes
 * that. The tool may call the runtime meanwhile. */
static pthread_mutex_t device_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static enum { UNKNOWN, STARTING, STARTED } _Atomic states[OA_MAX_DEVICES];

static void initialize(const struct oa_device *device)
{
    /* Acquire, with the release below: what the tool has set up for the device is seen. */
    if (atomic_load_explicit(&states[device->number], memory_order_acquire) == STARTED)
        return;
    pthread_mutex_lock(&device_lock);
    if (atomic_load_explicit(&states[device->number], memory_order_relaxed) == UNKNOWN) {
        atomic_store_explicit(&states[device->number], STARTING, memory_order_relaxed);
        oa_ompt_function *callback = callback_for(OA_OMPT_DEVICE_INITIALIZE);
        if (callback)
            ((void (*)(int, const char *, void *, oa_ompt_lookup *, const char *))callback)(
                device->number, device->kind, oa_trace_open(device), oa_trace_lookup, NULL);
        atomic_store_explicit(&states[device->number], STARTED, memory_order_release);
    }
    pthread_mutex_unlock(&device_lock);
}

void oa_ompt_finalize_devices(void)
{
    pthread_mutex_lock(&device_lock);
    for (int number = 0; number < OA_MAX_DEVICES; number++) {
        if (atomic_load_explicit(&states[number], memory_order_relaxed) != STARTED)
            continue;
        oa_ompt_function *callback = callback_for(OA_OMPT_DEVICE_FINALIZE);
        if (atomic_load_explicit(&has_tool, memory_order_relaxed))
            oa_trace_stop(number);
        if (callback)
            ((void (*)(int))callback)(number);
        atomic_store_explicit(&states[number], UNKNOWN, memory_order_relaxed);
    }
    pthread_mutex_unlock(&device_lock);
}

void oa_ompt_image(const struct oa_device *device, const char *file, const void *bytes, size_t size,
                   uint64_t serial)
{
    enum { NO_OFFSET = -1 };
    void *const no_address = (void *)UINTPTR_MAX;
    initialize(device);
    oa_ompt_function *callback = callback_for(OA_OMPT_DEVICE_LOAD);
    if (callback)
        ((void (*)(int, const char *, int64_t, void *, size_t, const void *, void *,
                   uint64_t))callback)(device->number, file, NO_OFFSET, no_address, size, bytes,
                                       no_address, serial);
}

/* ---- Directives ---- */

static void add_record(const struct oa_device *device, struct oa_ompt_record *record)
{
    if (atomic_load_explicit(&has_tool, memory_order_relaxed))
        oa_trace_add(device->number, record);
}

static void tell_directive(struct oa_directive *directive, int endpoint)
{
    int kind = (int)directive->kind + (directive->nowait ? OA_OMPT_NOWAIT : 0);
    int device = directive->device->number;
    oa_ompt_function *callback = callback_for(OA_OMPT_TARGET_EMI);
    if (callback) {
        ((void (*)(int, int, int, void *, void *, uint64_t *, const void *))callback)(
            kind, endpoint, device, directive->task, directive->target_task, &directive->id,
            directive->caller);
    } else {
        directive->id = endpoint == OA_OMPT_BEGIN ? new_id() : directive->id;
        if ((callback = callback_for(OA_OMPT_TARGET)))
            ((void (*)(int, int, int, void *, uint64_t, const void *))callback)(
                kind, endpoint, device, directive->task, directive->id, directive->caller);
    }
    uint64_t task = directive->task ? *(const uint64_t *)directive->task : 0;
    add_record(directive->device,
               &(struct oa_ompt_record){
                   OA_OMPT_TARGET, (uint64_t)oa_now(), .target = directive->id,
                   .directive = {kind, endpoint, device, task, directive->id, directive->caller}});
}

void oa_ompt_directive(struct oa_directive *directive, bool begins)
{
    if (begins) {
        initialize(directive->device);
        directive->task = directive->target_task = NULL;
        directive->id = 0;
    }
    if (directive->kind == OA_ROUTINE || !atomic_load_explicit(&has_tool, memory_order_relaxed))
        return;
    if (begins) {
        directive->task = libomp.get_task();
        directive->target_task = libomp.get_target_task();
    }
    tell_directive(directive, begins ? OA_OMPT_BEGIN : OA_OMPT_END);
}

/* ---- Operations ---- */

static struct oa_ompt_data_op describe(const struct oa_directive *directive,
                                       const struct oa_operation *operation)
{
    bool is_release = operation->kind == OA_RELEASE;
    int device = operation->device->number;
    int other = operation->peer ? operation->peer->number : libomp.get_host_number();
    struct oa_ompt_data_op op = {
        operation->id,   (int)operation->kind,       (void *)operation->host,
        other,           (void *)operation->address, device,
        operation->size, (uint64_t)operation->end,   directive->caller};
    if (is_release || operation->kind == OA_FETCH) {
        op.source = (void *)operation->address;
        op.source_device = device;
        op.destination = is_release ? NULL : (void *)operation->host;
        op.destination_device = is_release ? -1 : other;
        op.size = is_release ? 0 : op.size;
    }
    return op;
}

static void tell_data_op(struct oa_directive *directive, struct oa_operation *operation,
                         int endpoint)
{
    struct oa_ompt_data_op op = describe(directive, operation);
    oa_ompt_function *callback = callback_for(OA_OMPT_DATA_OP_EMI);
    if (callback) {
        ((void (*)(int, void *, uint64_t *, uint64_t *, int, void *, int, void *, int, size_t,
                   const void *))callback)(
            endpoint, directive->target_task, &directive->id, &operation->id, op.kind, op.source,
            op.source_device, op.destination, op.destination_device, op.size, op.caller);
        return;
    }
    /* The older form comes once. For an allocation that is at its end, when the address is known.
     */
    if (endpoint != (operation->kind == OA_ALLOCATE ? OA_OMPT_END : OA_OMPT_BEGIN))
        return;
    operation->id = new_id();
    if ((callback = callback_for(OA_OMPT_DATA_OP)))
        ((void (*)(uint64_t, uint64_t, int, void *, int, void *, int, size_t,
                   const void *))callback)(directive->id, operation->id, op.kind, op.source,
                                           op.source_device, op.destination, op.destination_device,
                                           op.size, op.caller);
}

/* The compiler passes -1 for a region without a teams construct. */
static unsigned teams_asked(const struct oa_operation *launch)
{
    uint32_t teams = launch->launch->region->teams[0];
    return teams == UINT32_MAX ? 1 : teams;
}

static void tell_launch(struct oa_directive *directive, struct oa_operation *operation,
                        int endpoint)
{
    unsigned teams = teams_asked(operation);
    oa_ompt_function *callback = callback_for(OA_OMPT_SUBMIT_EMI);
    if (callback) {
        ((void (*)(int, uint64_t *, uint64_t *, unsigned))callback)(endpoint, &directive->id,
                                                                    &operation->id, teams);
    } else if (endpoint == OA_OMPT_BEGIN) {
        operation->id = new_id();
        if ((callback = callback_for(OA_OMPT_SUBMIT)))
            ((void (*)(uint64_t, uint64_t, unsigned))callback)(directive->id, operation->id, teams);
    }
}

/* OpenMP 5.1 has no event for a fill. */
static bool is_told(const struct oa_operation *operation)
{
    return operation->kind != OA_FILL && atomic_load_explicit(&has_tool, memory_order_relaxed);
}

void oa_ompt_operation(struct oa_directive *directive, struct oa_operation *operation)
{
    if (operation->peer)
        initialize(operation->peer);
    if (is_told(operation))
        (operation->kind == OA_LAUNCH ? tell_launch : tell_data_op)(directive, operation,
                                                                    OA_OMPT_BEGIN);
}

void oa_ompt_operation_end(struct oa_directive *directive, struct oa_operation *operation,
                           unsigned granted_teams)
{
    if (!is_told(operation))
        return;
    struct oa_ompt_record record = {OA_OMPT_DATA_OP, (uint64_t)operation->start,
                                    .target = directive->id};
    if (operation->kind == OA_LAUNCH) {
        tell_launch(directive, operation, OA_OMPT_END);
        record.event = OA_OMPT_SUBMIT;
        record.kernel = (__typeof__(record.kernel)){operation->id, teams_asked(operation),
                                                    granted_teams, (uint64_t)operation->end};
    } else {
        tell_data_op(directive, operation, OA_OMPT_END);
        record.data_op = describe(directive, operation);
    }
    add_record(operation->device, &record);
}
