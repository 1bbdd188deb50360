/* A record is written when its work has ended, so a buffer is complete whenever it is handed over.
 * That happens in the thread that finds it full, or that flushes. A cursor is a record's address.
 */
#include "offload/observe/trace.h"

#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "offload/base/clock.h"
#include "offload/device/device.h"

enum { RECORD = sizeof(struct oa_ompt_record) };

typedef void request_buffer(int device, void **buffer, size_t *size);
typedef void complete_buffer(int device, void *buffer, size_t size, uint64_t cursor, int is_owned);

static struct trace {
    const struct oa_device *device;
    request_buffer *request; /* NULL unless the trace has started */
    complete_buffer *complete;
    bool is_paused;
    uint64_t events; /* a bit for each that is wanted */
    char *buffer;
    size_t used, size;
} traces[OA_MAX_DEVICES];

/* Guards all traces, and is held in the tool's two callbacks, which may flush. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static uint64_t bit(unsigned event)
{
    return event < 64 ? UINT64_C(1) << event : 0;
}

static void hand_over(struct trace *trace)
{
    char *buffer = trace->buffer;
    size_t used = trace->used;
    trace->buffer = NULL;
    trace->used = trace->size = 0;
    if (buffer)
        trace->complete(trace->device->number, buffer, used, (uintptr_t)buffer, true);
}

/* A tool that gives no room loses the record. */
static bool make_room(struct trace *trace)
{
    if (trace->size - trace->used >= RECORD)
        return true;
    void *buffer = NULL;
    size_t size = 0;
    hand_over(trace);
    if (trace->request)
        trace->request(trace->device->number, &buffer, &size);
    trace->buffer = buffer;
    trace->size = buffer ? size : 0;
    return trace->size >= RECORD;
}

void oa_trace_add(int device, struct oa_ompt_record *record)
{
    struct trace *trace = &traces[device];
    pthread_mutex_lock(&lock);
    if (!(trace->events & bit((unsigned)record->event)))
        record->event += OA_OMPT_TO_EMI;
    if (trace->request && !trace->is_paused && (trace->events & bit((unsigned)record->event)) &&
        make_room(trace)) {
        record->thread = (uint64_t)syscall(SYS_gettid);
        memcpy(trace->buffer + trace->used, record, RECORD);
        trace->used += RECORD;
    }
    pthread_mutex_unlock(&lock);
}

void *oa_trace_open(const struct oa_device *device)
{
    pthread_mutex_lock(&lock);
    traces[device->number].device = device;
    pthread_mutex_unlock(&lock);
    return &traces[device->number];
}

/* ---- Control ---- */

/* Event 0 stands for all. */
static int set_trace_ompt(struct trace *trace, unsigned enable, unsigned event)
{
    uint64_t older = bit(OA_OMPT_TARGET) | bit(OA_OMPT_DATA_OP) | bit(OA_OMPT_SUBMIT);
    uint64_t known = older | older << OA_OMPT_TO_EMI;
    uint64_t events = event != 0 ? bit(event) & known : enable ? older : known;
    if (!trace || events == 0)
        return trace ? OA_OMPT_SET_NEVER : OA_OMPT_SET_ERROR;
    pthread_mutex_lock(&lock);
    trace->events = enable ? trace->events | events : trace->events & ~events;
    pthread_mutex_unlock(&lock);
    return OA_OMPT_SET_ALWAYS;
}

static int start_trace(struct trace *trace, request_buffer *request, complete_buffer *complete)
{
    if (!trace || !request || !complete)
        return false;
    pthread_mutex_lock(&lock);
    hand_over(trace);
    trace->request = request;
    trace->complete = complete;
    trace->is_paused = false;
    pthread_mutex_unlock(&lock);
    return true;
}

static int pause_trace(struct trace *trace, int pauses)
{
    if (!trace)
        return false;
    pthread_mutex_lock(&lock);
    trace->is_paused = pauses;
    pthread_mutex_unlock(&lock);
    return true;
}

static int flush_trace(struct trace *trace)
{
    if (!trace)
        return false;
    pthread_mutex_lock(&lock);
    hand_over(trace);
    pthread_mutex_unlock(&lock);
    return true;
}

static int stop_trace(struct trace *trace)
{
    if (!trace)
        return false;
    pthread_mutex_lock(&lock);
    trace->request = NULL;
    hand_over(trace);
    pthread_mutex_unlock(&lock);
    return true;
}

void oa_trace_stop(int device)
{
    stop_trace(&traces[device]);
}

/* ---- Reading a buffer ---- */

static int advance_buffer_cursor(void *device, char *buffer, size_t size, uint64_t cursor,
                                 uint64_t *next)
{
    (void)device;
    if (cursor + 2 * (uint64_t)RECORD > (uintptr_t)buffer + size)
        return false;
    *next = cursor + RECORD;
    return true;
}

static int get_record_type(void *buffer, uint64_t cursor)
{
    enum { OF_OMPT = 1, INVALID = 3 };
    return buffer && cursor >= (uintptr_t)buffer ? OF_OMPT : INVALID;
}

static void *get_record_ompt(void *buffer, uint64_t cursor)
{
    return buffer && cursor >= (uintptr_t)buffer ? (void *)cursor : NULL;
}

/* ---- The device ---- */

static int get_device_num_procs(const struct trace *trace)
{
    return trace ? trace->device->operations->count_processors(trace->device) : 0;
}

/* Work is timed by the host, so every device has the host's clock. */
static uint64_t get_device_time(void *device)
{
    (void)device;
    return (uint64_t)oa_now();
}

/* To the seconds of libomp's omp_get_wtime, which count from 1970. */
static double translate_time(void *device, uint64_t time)
{
    static int64_t offset;
    (void)device;
    pthread_mutex_lock(&lock);
    if (offset == 0) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        offset = (int64_t)now.tv_sec * OA_SECOND + now.tv_nsec - oa_now();
    }
    double seconds = (double)((int64_t)time + offset) / OA_SECOND;
    pthread_mutex_unlock(&lock);
    return seconds;
}

oa_ompt_function *oa_trace_lookup(const char *name)
{
#define ENTRY(function)                                                                            \
    {                                                                                              \
        "ompt_" #function, (oa_ompt_function *)(function)                                          \
    }
    static const struct {
        const char *name;
        oa_ompt_function *function;
    } entries[] = {ENTRY(set_trace_ompt),  ENTRY(start_trace),     ENTRY(pause_trace),
                   ENTRY(flush_trace),     ENTRY(stop_trace),      ENTRY(advance_buffer_cursor),
                   ENTRY(get_record_type), ENTRY(get_record_ompt), ENTRY(get_device_num_procs),
                   ENTRY(get_device_time), ENTRY(translate_time)};
    for (size_t i = 0; name && i < OA_COUNT(entries); i++)
        if (strcmp(name, entries[i].name) == 0)
            return entries[i].function;
    return NULL;
}
