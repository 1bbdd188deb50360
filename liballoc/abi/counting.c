/* The names and counters of ompalloc.h, and what the offload runtime adds to a report. */
#include "allocator/counters.h"
#include "allocator/process.h"
#include "base/settings.h"
#include "observe/check.h"
#include "observe/publish.h"
#include "observe/stats.h"
#include "observe/variables.h"

oa_status oa_set_allocator_name(oa_allocator allocator, const char *name)
{
    return oa_allocator_set_name(allocator, name);
}

oa_status oa_get_allocator_name(oa_allocator allocator, char *name, size_t size)
{
    return oa_allocator_get_name(allocator, name, size);
}

oa_status oa_start_counting(void)
{
    oa_start();
    return oa_stats_start() ? OA_OK : oa_fail(OA_OUT_OF_MEMORY);
}

oa_status oa_get_counter(oa_allocator allocator, int counter, uint64_t *value)
{
    return oa_allocator_counter(allocator, counter, value);
}

oa_status oa_get_peak_nodes(oa_allocator allocator, size_t count, size_t *bytes)
{
    return oa_allocator_peak_nodes(allocator, count, bytes);
}

bool oa_private_wants_variables(void)
{
    oa_start();
    return oa_publish_is_requested();
}

bool oa_private_checks_maps(bool *aborts)
{
    oa_start();
    *aborts = oa_setting_switch(OA_SETTING_CHECK) == OA_SWITCH_OTHER;
    return oa_is_checking();
}

void oa_private_note_variable(int device, const char *text, const char *remark,
                              enum oa_variable_event event, size_t bytes)
{
    if (oa_publish_is_requested())
        oa_variable_note(device, text, remark, event, bytes);
}
