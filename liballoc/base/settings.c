#include "base/settings.h"

#include <stdlib.h>

#include "base/bits.h"

static const struct {
    const char *name;
    const char *other_word; /* what a switch takes besides on and off */
    bool names_a_file;      /* a set-user-ID program must not open what its caller names */
} table[OA_SETTINGS] = {
    [OA_SETTING_ALLOCATOR] = {.name = "OMP_ALLOCATOR"},
    [OA_SETTING_CHECK] = {.name = "OMPALLOC_CHECK", .other_word = "abort"},
    [OA_SETTING_COUNT] = {.name = "OMPALLOC_COUNT"},
    [OA_SETTING_DEBUGGER] = {.name = "OMPALLOC_DEBUGGER"},
    [OA_SETTING_GPU_RETAIN] = {.name = "OMPALLOC_GPU_RETAIN"},
    [OA_SETTING_HUGE_PAGES] = {.name = "OMPALLOC_HUGE_PAGES"},
    [OA_SETTING_LIMIT] = {.name = "OMPALLOC_LIMIT"},
    [OA_SETTING_MALLOC] = {.name = "OMPALLOC_MALLOC"},
    [OA_SETTING_MALLOC_MIN_SIZE] = {.name = "OMPALLOC_MALLOC_MIN_SIZE"},
    [OA_SETTING_MAP] = {.name = "OMPALLOC_MAP"},
    [OA_SETTING_MEMKIND_DAX_KMEM_NODES] = {.name = "MEMKIND_DAX_KMEM_NODES"},
    [OA_SETTING_MEMKIND_HBW_NODES] = {.name = "MEMKIND_HBW_NODES"},
    [OA_SETTING_PLACE] = {.name = "OMPALLOC_PLACE", .names_a_file = true},
    [OA_SETTING_PLAN] = {.name = "OMPALLOC_PLAN", .names_a_file = true},
    [OA_SETTING_PRELOAD] = {.name = "LD_PRELOAD"},
    [OA_SETTING_PROVIDER] = {.name = "OMPALLOC_PROVIDER"},
    [OA_SETTING_REPORT] = {.name = "OMPALLOC_REPORT", .names_a_file = true},
    [OA_SETTING_RETAIN] = {.name = "OMPALLOC_RETAIN"},
    [OA_SETTING_TUNING] = {.name = "OMPALLOC_TUNING"}, /* for ompalloc tune alone */
};

const char *oa_setting_name(enum oa_setting setting)
{
    return table[setting].name;
}

const char *oa_setting_raw(enum oa_setting setting)
{
    return (table[setting].names_a_file ? secure_getenv : getenv)(table[setting].name);
}

void oa_setting_ignore(enum oa_setting setting, const char *reason)
{
    /* Relaxed: the flags guard no data. */
    static atomic_bool is_told[OA_SETTINGS];
    if (!atomic_exchange_explicit(&is_told[setting], true, memory_order_relaxed))
        oa_warn("%s: %s; it is ignored", table[setting].name, reason);
}

bool oa_setting_size(enum oa_setting setting, size_t *bytes)
{
    struct oa_text text = oa_setting_text(setting);
    struct oa_complaint complaint;
    size_t value;
    if (text.length == 0)
        return false;
    if (oa_text_to_size(text, &value, &complaint) != OA_OK) {
        oa_setting_ignore(setting, complaint.text);
        return false;
    }
    *bytes = value;
    return true;
}

enum oa_switch oa_switch_from_text(struct oa_text text)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < OA_COUNT(words); i++)
        if (oa_text_is(text, words[i]))
            return i % 2 ? OA_SWITCH_ON : OA_SWITCH_OFF;
    return text.length == 0 ? OA_SWITCH_UNSET : OA_SWITCH_OTHER;
}

enum oa_switch oa_setting_switch(enum oa_setting setting)
{
    struct oa_text text = oa_setting_text(setting);
    const char *other = table[setting].other_word;
    enum oa_switch value = oa_switch_from_text(text);
    if (value != OA_SWITCH_OTHER || (other && oa_text_is(text, other)))
        return value;
    struct oa_complaint complaint;
    oa_complain(&complaint, OA_BAD_ARGUMENT, "'%.*s' is not %s%s1 or 0", OA_TEXT_SHOWN(text),
                other ? other : "", other ? ", " : "");
    oa_setting_ignore(setting, complaint.text);
    return OA_SWITCH_UNSET;
}
