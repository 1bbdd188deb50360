/* The environment variables of the library, in one table. A value is read as people type it (see
 * text.h). A wrong one is named, and then counts as unset. */
#ifndef OA_BASE_SETTINGS_H
#define OA_BASE_SETTINGS_H

#include "base/text.h"

enum oa_setting {
    OA_SETTING_ALLOCATOR,
    OA_SETTING_CHECK,
    OA_SETTING_COUNT,
    OA_SETTING_DEBUGGER,
    OA_SETTING_GPU_RETAIN,
    OA_SETTING_HUGE_PAGES,
    OA_SETTING_LIMIT,
    OA_SETTING_MALLOC,
    OA_SETTING_MALLOC_MIN_SIZE,
    OA_SETTING_MAP,
    OA_SETTING_MEMKIND_DAX_KMEM_NODES,
    OA_SETTING_MEMKIND_HBW_NODES,
    OA_SETTING_PLACE,
    OA_SETTING_PLAN,
    OA_SETTING_PRELOAD,
    OA_SETTING_PROVIDER,
    OA_SETTING_REPORT,
    OA_SETTING_RETAIN,
    OA_SETTING_TUNING,
    OA_SETTINGS
};

const char *oa_setting_name(enum oa_setting setting);

/* The value as it stands in the environment, or NULL. */
const char *oa_setting_raw(enum oa_setting setting);

/* Empty if it is unset. */
static inline struct oa_text oa_setting_text(enum oa_setting setting)
{
    return oa_text_from(oa_setting_raw(setting));
}

/* Tells the user, once, that the value is wrong for REASON. */
void oa_setting_ignore(enum oa_setting setting, const char *reason);

/* False, with *BYTES unchanged, unless the value is a size. */
bool oa_setting_size(enum oa_setting setting, size_t *bytes);

enum oa_switch { OA_SWITCH_UNSET, OA_SWITCH_OFF, OA_SWITCH_ON, OA_SWITCH_OTHER };

/* Reads 1, yes, true and on, and their opposites. */
enum oa_switch oa_switch_from_text(struct oa_text text);

/* Gives OA_SWITCH_OTHER only for the one further word that the setting's row allows. */
enum oa_switch oa_setting_switch(enum oa_setting setting);

#endif
