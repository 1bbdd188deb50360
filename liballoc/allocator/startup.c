#include "allocator/startup.h"

#include "allocator/notation.h"
#include "allocator/observed.h"
#include "allocator/overrides.h"
#include "allocator/plan.h"
#include "allocator/providers.h"
#include "allocator/task.h"
#include "base/settings.h"
#include "observe/check.h"
#include "observe/heat.h"
#include "observe/publish.h"
#include "observe/shadow.h"
#include "observe/stats.h"

/* ---- Allocating ---- */

static void adopt_default(uint64_t handle)
{
    if (handle >= OA_FIRST_USER_INDEX)
        oa_allocator_rename(oa_handle_find(handle), "OMP_ALLOCATOR");
    oa_set_initial_default(handle);
}

static void read_allocator(void)
{
    struct oa_text text = oa_setting_text(OA_SETTING_ALLOCATOR);
    struct oa_descriptor descriptor;
    struct oa_complaint complaint;
    if (text.length == 0)
        return;
    if (oa_descriptor_from_text(text, false, &descriptor, &complaint) != OA_OK)
        oa_warn("OMP_ALLOCATOR: %s; using omp_default_mem_alloc", complaint.text);
    else if (descriptor.handle == 0 &&
             oa_handle_create(&descriptor, NULL, &descriptor.handle) != OA_OK)
        oa_warn("OMP_ALLOCATOR: no memory for the allocator; using omp_default_mem_alloc");
    else
        adopt_default(descriptor.handle);
}

static void read_retention(void)
{
    size_t bytes;
    if (oa_setting_size(OA_SETTING_RETAIN, &bytes))
        oa_retention_fix_limit(bytes);
}

/* True if the variable is set, and then all of it has been applied. */
static bool read_overrides(enum oa_setting setting,
                           oa_status (*read)(struct oa_text, bool, struct oa_complaint *))
{
    struct oa_text text = oa_setting_text(setting);
    struct oa_complaint complaint;
    if (read(text, false, &complaint) == OA_OK && read(text, true, &complaint) == OA_OK)
        return text.length > 0;
    oa_setting_ignore(setting, complaint.text);
    return false;
}

/* ---- Observing ---- */

static void read_observing(void)
{
    struct oa_text file = oa_setting_text(OA_SETTING_REPORT);
    enum oa_switch report = oa_switch_from_text(file);
    enum oa_switch check = oa_setting_switch(OA_SETTING_CHECK);
    bool counts = oa_setting_switch(OA_SETTING_COUNT) == OA_SWITCH_ON;
    bool limits = read_overrides(OA_SETTING_LIMIT, oa_limits_from_text);
    bool shadows =
        oa_setting_switch(OA_SETTING_DEBUGGER) != OA_SWITCH_OFF && oa_debugger_is_present();
    if (report < OA_SWITCH_ON && check < OA_SWITCH_ON && !counts && !limits && !shadows)
        return;
    oa_lock(&oa_snapshot_lock);
    bool opened = oa_snapshot_open();
    oa_unlock(&oa_snapshot_lock);
    if (!opened) {
        oa_warn("there is no memory for a report, a check or a limit; they are ignored");
        return;
    }
    oa_has_shadows = shadows;
    oa_snapshot->has_plan = oa_has_plan;
    oa_snapshot->is_tuning = oa_setting_switch(OA_SETTING_TUNING) == OA_SWITCH_ON;
    if (check >= OA_SWITCH_ON)
        oa_check_start(check == OA_SWITCH_OTHER);
    if (report >= OA_SWITCH_ON) {
        oa_publish_request(report == OA_SWITCH_ON ? oa_text_from(NULL) : file);
        oa_heat_start();
    }
    oa_stats_start();
}

void oa_settings_apply(void)
{
    read_overrides(OA_SETTING_MAP, oa_maps_from_text);
    oa_plan_expect();
    read_allocator();
    read_retention();
    oa_read_huge_page_use();
    oa_read_forced_provider();
    read_observing();
}

void oa_settings_finish(void)
{
    oa_plan_load();
    if (!oa_is_observing())
        return;
    oa_publish_prepare();
    /* Exit handlers run newest first, and the report is to have what the check finds. */
    oa_check_prepare();
}
