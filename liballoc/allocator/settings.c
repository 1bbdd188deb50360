#include "allocator/settings.h"

#include <stdlib.h>

#include "allocator/counters.h"
#include "allocator/notation.h"
#include "allocator/overrides.h"
#include "allocator/route.h"
#include "allocator/task.h"
#include "observe/check.h"
#include "observe/publish.h"
#include "observe/twin.h"
#include "observe/watch.h"

/* ---- Allocating ---- */

static void adopt_default(uint64_t handle)
{
    if (handle >= OA_FIRST_USER_INDEX)
        oa_entry_set_name(oa_handle_find(handle), "OMP_ALLOCATOR");
    oa_set_initial_default(handle);
}

static void read_allocator(void)
{
    struct oa_text text = oa_text_from(getenv("OMP_ALLOCATOR"));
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
    struct oa_text text = oa_text_from(getenv("OMPALLOC_RETAIN"));
    struct oa_complaint complaint;
    size_t bytes;
    if (text.length == 0)
        return;
    if (oa_text_to_size(text, &bytes, &complaint) == OA_OK)
        oa_retention_fix_limit(bytes);
    else
        oa_warn("OMPALLOC_RETAIN: %s; it is ignored", complaint.text);
}

static void read_provider(void)
{
    enum oa_provider_choice provider;
    struct oa_complaint complaint;
    if (oa_provider_from_text(getenv("OMPALLOC_PROVIDER"), &provider, &complaint) != OA_OK)
        oa_warn("OMPALLOC_PROVIDER: %s; it is ignored", complaint.text);
    else if (oa_provider_absence(provider))
        oa_warn("OMPALLOC_PROVIDER: %s; it is ignored", oa_provider_absence(provider));
    else
        oa_force_provider(provider);
}

/* True if the variable is set, and then all of it has been applied. */
static bool read_overrides(const char *name,
                           oa_status (*read)(struct oa_text, bool, struct oa_complaint *))
{
    struct oa_text text = oa_text_from(getenv(name));
    struct oa_complaint complaint;
    if (read(text, false, &complaint) == OA_OK && read(text, true, &complaint) == OA_OK)
        return text.length > 0;
    oa_warn("%s: %s; it is ignored", name, complaint.text);
    return false;
}

/* ---- Watching ---- */

enum oa_switch oa_switch_from_text(struct oa_text text)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < OA_COUNT(words); i++)
        if (oa_text_is(text, words[i]))
            return i % 2 ? OA_SWITCH_ON : OA_SWITCH_OFF;
    return text.length == 0 ? OA_SWITCH_UNSET : OA_SWITCH_OTHER;
}

/* Gives OA_SWITCH_OTHER only for the word OTHER, which may be NULL. */
static enum oa_switch read_switch(const char *name, const char *other)
{
    struct oa_text text = oa_text_from(getenv(name));
    enum oa_switch value = oa_switch_from_text(text);
    if (value != OA_SWITCH_OTHER || (other && oa_text_is(text, other)))
        return value;
    oa_warn("%s: '%.*s' is not %s%s1 or 0; it is ignored", name, OA_TEXT_SHOWN(text),
            other ? other : "", other ? ", " : "");
    return OA_SWITCH_UNSET;
}

static void read_watching(void)
{
    /* A set-user-ID program must not write where its caller says. */
    struct oa_text file = oa_text_from(secure_getenv("OMPALLOC_REPORT"));
    enum oa_switch report = oa_switch_from_text(file);
    enum oa_switch check = read_switch("OMPALLOC_CHECK", "abort");
    bool counts = read_switch("OMPALLOC_COUNT", NULL) == OA_SWITCH_ON;
    bool limits = read_overrides("OMPALLOC_LIMIT", oa_limits_from_text);
    bool twins =
        read_switch("OMPALLOC_DEBUGGER", NULL) != OA_SWITCH_OFF && oa_debugger_is_present();
    if (report < OA_SWITCH_ON && check < OA_SWITCH_ON && !counts && !limits && !twins)
        return;
    oa_lock(&oa_ledger_lock);
    bool opened = oa_ledger_open();
    oa_unlock(&oa_ledger_lock);
    if (!opened) {
        oa_warn("there is no memory for a report, a check or a limit; they are ignored");
        return;
    }
    oa_has_twins = twins;
    if (check >= OA_SWITCH_ON)
        oa_check_start(check == OA_SWITCH_OTHER);
    if (report >= OA_SWITCH_ON)
        oa_publish_request(report == OA_SWITCH_ON ? oa_text_from(NULL) : file);
    oa_watch_start();
}

void oa_settings_read(void)
{
    read_overrides("OMPALLOC_MAP", oa_maps_from_text);
    read_allocator();
    read_retention();
    read_provider();
    read_watching();
}

void oa_settings_finish(void)
{
    if (!oa_is_watching())
        return;
    oa_publish_prepare();
    /* Exit handlers run newest first, and the report is to have what the check finds. */
    oa_check_prepare();
}
