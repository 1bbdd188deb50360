/* What an OMPT tool hears of directives, by callbacks of both forms and by tracing. The tool starts
 * only in a case that sets TEST_TOOL. */
#include <omp-tools.h>
#include <stdio.h>

#include "device.h"

#define EMI "TEST_TOOL=emi"
#define OLDER "TEST_TOOL=older"

/* A word for each event. Brackets stand for a begin and an end. */
static char heard[1024];

static struct {
    ompt_device_t *device;
    ompt_function_lookup_t lookup;
    int starts, loads;
} devices[64];

static struct data_op {
    void *source, *destination;
    int source_device, destination_device;
    size_t bytes;
} latest[ompt_target_data_disassociate + 1];

static uint64_t directive_id, operation_id;
static unsigned teams_asked;
static const void *caller;

static void hear(const char *word, ompt_scope_endpoint_t endpoint)
{
    size_t length = strlen(heard);
    if (endpoint == ompt_scope_end)
        (void)snprintf(heard + length, sizeof heard - length, ")");
    else
        (void)snprintf(heard + length, sizeof heard - length, "%s%s%s",
                       length == 0 || heard[length - 1] == '(' ? "" : " ", word,
                       endpoint == ompt_scope_begin ? "(" : "");
}

#define EXPECT_HEARD(words)                                                                        \
    (strcmp(heard, words) == 0 ? (void)(heard[0] = '\0') : FAIL("the tool heard: %s", heard))

/* ---- The tool ---- */

static const char *const directives[] = {[ompt_target] = "target",
                                         [ompt_target_enter_data] = "enter",
                                         [ompt_target_exit_data] = "exit",
                                         [ompt_target_update] = "update",
                                         [ompt_target_nowait] = "target-nowait",
                                         [ompt_target_update_nowait] = "update-nowait"};
static const char *const operations[] = {NULL,     "alloc",     "to",          "from",
                                         "delete", "associate", "disassociate"};

static void on_device(int number, const char *type, ompt_device_t *device,
                      ompt_function_lookup_t lookup, const char *documentation)
{
    (void)documentation;
    CHECK(type && device && lookup);
    devices[number].device = device;
    devices[number].lookup = lookup;
    devices[number].starts++;
}

static void on_load(int number, const char *file, int64_t offset, void *address, size_t bytes,
                    void *on_host, void *on_device, uint64_t module)
{
    (void)offset, (void)address, (void)on_device, (void)module;
    CHECK(devices[number].starts == 1 && file && bytes > 4 && memcmp(on_host, "\177ELF", 4) == 0);
    devices[number].loads++;
}

static void on_directive(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                         ompt_data_t *task, ompt_id_t id, const void *code)
{
    CHECK(devices[device].starts == 1 && task && code);
    CHECK((id == directive_id) == (endpoint == ompt_scope_end));
    directive_id = endpoint == ompt_scope_begin ? id : 0;
    caller = code;
    hear(directives[kind], endpoint);
}

static void on_directive_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                             ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *data,
                             const void *code)
{
    static uint64_t chosen = 1000;
    (void)target_task;
    if (endpoint == ompt_scope_begin)
        data->value = ++chosen;
    on_directive(kind, endpoint, device, task, data->value, code);
}

static void on_data(ompt_id_t directive, ompt_id_t id, ompt_target_data_op_t kind, void *source,
                    int source_device, void *destination, int destination_device, size_t bytes,
                    const void *code)
{
    CHECK(directive == directive_id && id != 0 && id != operation_id && code);
    operation_id = id;
    latest[kind] = (struct data_op){source, destination, source_device, destination_device, bytes};
    hear(operations[kind], ompt_scope_beginend);
}

static void on_data_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *data,
                        ompt_id_t *id, ompt_target_data_op_t kind, void *source, int source_device,
                        void *destination, int destination_device, size_t bytes, const void *code)
{
    (void)target_task;
    if (endpoint == ompt_scope_begin)
        *id = ++operation_id;
    CHECK(data->value == directive_id && *id == operation_id && code);
    latest[kind] = (struct data_op){source, destination, source_device, destination_device, bytes};
    hear(operations[kind], endpoint);
}

static void on_launch(ompt_id_t directive, ompt_id_t id, unsigned teams)
{
    CHECK(directive == directive_id && id != 0);
    teams_asked = teams;
    hear("launch", ompt_scope_beginend);
}

static void on_launch_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *data, ompt_id_t *id,
                          unsigned teams)
{
    if (endpoint == ompt_scope_begin)
        *id = ++operation_id;
    CHECK(data->value == directive_id && *id == operation_id);
    teams_asked = teams;
    hear("launch", endpoint);
}

static int set_up(ompt_function_lookup_t lookup, int host, ompt_data_t *data)
{
    (void)host, (void)data;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
#define SET(event, function)                                                                       \
    CHECK(set(ompt_callback_##event, (ompt_callback_t)(function)) == ompt_set_always)
    SET(device_initialize, on_device);
    SET(device_load, on_load);
    const char *form = getenv("TEST_TOOL");
    if (form && strcmp(form, "emi") == 0) {
        SET(target_emi, on_directive_emi);
        SET(target_data_op_emi, on_data_emi);
        SET(target_submit_emi, on_launch_emi);
    } else {
        SET(target, on_directive);
        SET(target_data_op, on_data);
        SET(target_submit, on_launch);
    }
    return true;
}

static void tear_down(ompt_data_t *data)
{
    (void)data;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {set_up, tear_down, {0}};
    (void)version, (void)runtime;
    return getenv("TEST_TOOL") ? &tool : NULL;
}

/* ---- Callbacks ---- */

static int cells[16];

static __attribute__((noinline)) void run_region(void)
{
#pragma omp target teams num_teams(2) map(cells)
    cells[omp_get_team_num()] = 1;
}

static void run_data_directives(void)
{
#pragma omp target enter data map(to : cells)
#pragma omp target update from(cells[4 : 2])
#pragma omp target exit data map(release : cells)
}

static bool was(ompt_target_data_op_t kind, const void *source, int source_device,
                const void *destination, int destination_device, size_t bytes)
{
    struct data_op op = latest[kind];
    return op.source == source && op.source_device == source_device &&
           op.destination == destination && op.destination_device == destination_device &&
           op.bytes == bytes;
}

static void check_the_regions_details(void)
{
    void *copy = latest[ompt_target_data_alloc].destination;
    CHECK(copy && was(ompt_target_data_alloc, cells, HOST, copy, 0, sizeof cells));
    CHECK(was(ompt_target_data_transfer_to_device, cells, HOST, copy, 0, sizeof cells));
    CHECK(was(ompt_target_data_transfer_from_device, copy, 0, cells, HOST, sizeof cells));
    CHECK(latest[ompt_target_data_delete].source == copy && teams_asked == 2 && cells[0] == 1);
    CHECK((uintptr_t)caller - (uintptr_t)run_region < 4096);
    CHECK(devices[0].starts == 1 && devices[0].loads == 1);
}

CASE(the_emi_callbacks_have_both_ends_of_everything, .variable = EMI)
{
    run_region();
    EXPECT_HEARD("target(alloc() to() launch() from() delete())");
    check_the_regions_details();
    run_data_directives();
    EXPECT_HEARD("enter(alloc() to()) update(from()) exit(delete())");
    CHECK(latest[ompt_target_data_transfer_from_device].destination == &cells[4]);
}

CASE(the_older_callbacks_have_each_operation_once, .variable = OLDER)
{
    run_region();
    EXPECT_HEARD("target(alloc to launch from delete)");
    check_the_regions_details();
    run_data_directives();
    EXPECT_HEARD("enter(alloc to) update(from) exit(delete)");
    where_regions_run();
    CHECK(teams_asked == 1);
}

CASE(routines_are_operations_outside_any_directive, .variable = EMI)
{
    char *block = omp_target_alloc(sizeof cells, LAST_DEVICE);
    CHECK(was(ompt_target_data_alloc, NULL, HOST, block, LAST_DEVICE, sizeof cells));
    CHECK(omp_target_memcpy(block, cells, 8, 4, 0, LAST_DEVICE, HOST) == 0);
    CHECK(was(ompt_target_data_transfer_to_device, cells, HOST, block + 4, LAST_DEVICE, 8));
    CHECK(omp_target_associate_ptr(cells, block, sizeof cells, 0, LAST_DEVICE) == 0);
    CHECK(omp_target_disassociate_ptr(cells, LAST_DEVICE) == 0);
    omp_target_free(block, LAST_DEVICE);
    EXPECT_HEARD("alloc() to() associate() disassociate() delete()");
}

/* ThreadSanitizer needs a tool of its own to follow libomp's threads. */
#ifndef SANITIZED
CASE(nowait_directives_have_kinds_of_their_own, .variable = EMI)
{
#pragma omp target nowait depend(out : cells)
    cells[0] = 1;
#pragma omp target update to(cells) nowait depend(in : cells)
#pragma omp taskwait
    EXPECT_HEARD("target-nowait(alloc() to() launch() from() delete()) update-nowait()");
}
#endif

/* ---- Tracing ---- */

#define ENTRY(name) ((name##_t)devices[0].lookup(#name))

static ompt_record_ompt_t records[32];
static size_t record_count, buffers_out;

static void give_buffer(int device, ompt_buffer_t **buffer, size_t *size)
{
    CHECK(device == 0);
    *size = 3 * sizeof *records + 5;
    *buffer = malloc(*size);
    buffers_out++;
}

static void take_buffer(int device, ompt_buffer_t *buffer, size_t size, ompt_buffer_cursor_t cursor,
                        int is_owned)
{
    CHECK(device == 0 && is_owned);
    do {
        CHECK(ENTRY(ompt_get_record_type)(buffer, cursor) == ompt_record_ompt);
        CHECK(record_count < COUNT(records));
        records[record_count++] = *ENTRY(ompt_get_record_ompt)(buffer, cursor);
    } while (ENTRY(ompt_advance_buffer_cursor)(devices[0].device, buffer, size, cursor, &cursor));
    free(buffer);
    buffers_out--;
}

static ompt_device_t *start_tracing(unsigned event)
{
    where_regions_run();
    ompt_device_t *device = devices[0].device;
    CHECK(ENTRY(ompt_set_trace_ompt)(device, true, event) == ompt_set_always);
    CHECK(ENTRY(ompt_start_trace)(device, give_buffer, take_buffer));
    return device;
}

CASE(a_trace_has_each_operation_in_order_of_time, .variable = EMI)
{
    ompt_device_t *device = start_tracing(0);
    ompt_device_time_t time = ENTRY(ompt_get_device_time)(device);
    run_region();
    CHECK(record_count == 6 && ENTRY(ompt_flush_trace)(device));
    CHECK(record_count == 7 && buffers_out == 0);
    CHECK(records[0].type == ompt_callback_target && records[6].type == ompt_callback_target);
    CHECK(records[6].record.target.endpoint == ompt_scope_end);
    ompt_record_target_data_op_t send = records[2].record.target_data_op;
    CHECK(records[2].type == ompt_callback_target_data_op && send.src_addr == cells);
    CHECK(send.optype == ompt_target_data_transfer_to_device && send.bytes == sizeof cells);
    ompt_record_target_kernel_t kernel = records[3].record.target_kernel;
    CHECK(records[3].type == ompt_callback_target_submit && kernel.requested_num_teams == 2);
    CHECK(send.end_time <= records[3].time && records[3].time < kernel.end_time);
    CHECK(kernel.end_time <= records[4].time && kernel.host_op_id == send.host_op_id + 1);
    for (size_t i = 0; i < record_count; time = records[i++].time)
        CHECK(records[i].time >= time && records[i].target_id == 1002);
    CHECK(ENTRY(ompt_get_device_num_procs)(device) > 0);
}

CASE(a_trace_can_be_narrowed_paused_and_stopped, .variable = OLDER)
{
    ompt_device_t *device = start_tracing(ompt_callback_target_submit);
    CHECK(ENTRY(ompt_set_trace_ompt)(device, true, ompt_callback_thread_begin) == ompt_set_never);
    run_region();
    CHECK(ENTRY(ompt_pause_trace)(device, true));
    run_region();
    CHECK(ENTRY(ompt_pause_trace)(device, false));
    run_region();
    CHECK(ENTRY(ompt_stop_trace)(device));
    run_region();
    CHECK(record_count == 2 && buffers_out == 0 && records[1].type == ompt_callback_target_submit);
    CHECK(!devices[0].lookup("ompt_no_such_entry"));
}
