#include "allocator/traits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/bits.h"

static const char *const key_names[OA_LAST_TRAIT + 1] = {
    [OA_TRAIT_SYNC_HINT] = "sync_hint",
    [OA_TRAIT_ALIGNMENT] = "alignment",
    [OA_TRAIT_ACCESS] = "access",
    [OA_TRAIT_POOL_SIZE] = "pool_size",
    [OA_TRAIT_FALLBACK] = "fallback",
    [OA_TRAIT_FB_DATA] = "fb_data",
    [OA_TRAIT_PINNED] = "pinned",
    [OA_TRAIT_PARTITION] = "partition",
    [OA_TRAIT_PIN_DEVICE] = "pin_device",
    [OA_TRAIT_PREFERRED_DEVICE] = "preferred_device",
    [OA_TRAIT_DEVICE_ACCESS] = "device_access",
    [OA_TRAIT_TARGET_ACCESS] = "target_access",
    [OA_TRAIT_ATOMIC_SCOPE] = "atomic_scope",
    [OA_TRAIT_PART_SIZE] = "part_size",
};

/* Number 7 is "all" in older headers and "device" in newer ones; on the host they mean the same. */
static const char *const value_names[] = {
    [false] = "false",
    [true] = "true",
    [OA_SYNC_CONTENDED] = "contended",
    [OA_SYNC_UNCONTENDED] = "uncontended",
    [OA_SYNC_SERIALIZED] = "serialized",
    [OA_SYNC_PRIVATE] = "private",
    [OA_ACCESS_ALL] = "device",
    [OA_ACCESS_THREAD] = "thread",
    [OA_ACCESS_PTEAM] = "pteam",
    [OA_ACCESS_CGROUP] = "cgroup",
    [OA_FALLBACK_DEFAULT_MEM] = "default_mem_fb",
    [OA_FALLBACK_NULL] = "null_fb",
    [OA_FALLBACK_ABORT] = "abort_fb",
    [OA_FALLBACK_ALLOCATOR] = "allocator_fb",
    [OA_PARTITION_ENVIRONMENT] = "environment",
    [OA_PARTITION_NEAREST] = "nearest",
    [OA_PARTITION_BLOCKED] = "blocked",
    [OA_PARTITION_INTERLEAVED] = "interleaved",
    [OA_VALUE_ALL] = "all",
    [OA_VALUE_SINGLE] = "single",
    [OA_VALUE_MULTIPLE] = "multiple",
    [OA_VALUE_MEMSPACE] = "memspace",
};

const char *oa_trait_word(unsigned value)
{
    return value_names[value];
}

static oa_status complain_of_value(int key, struct oa_text value, struct oa_complaint *complaint)
{
    char choices[100] = "";
    for (size_t i = 0, length = 0; i < OA_COUNT(value_names); i++)
        if (oa_trait_has_choice(key, i))
            length += (size_t)snprintf(choices + length, sizeof choices - length, "%s%s",
                                       length > 0 ? ", " : "", value_names[i]);
    return oa_complain(complaint, OA_BAD_TRAIT, "%s cannot be '%.*s'; it takes %s", key_names[key],
                       OA_TEXT_SHOWN(value), choices);
}

static oa_status refuse_value(int key, uintptr_t value, struct oa_complaint *complaint)
{
    if (oa_trait_choices(key) != 0) {
        char number[24];
        (void)snprintf(number, sizeof number, "%" PRIuPTR, value);
        bool has_name = value < OA_COUNT(value_names) && value_names[value];
        return complain_of_value(key, oa_text_from(has_name ? value_names[value] : number),
                                 complaint);
    }
    if (key == OA_TRAIT_ALIGNMENT)
        return oa_complain(complaint, OA_BAD_TRAIT,
                           "alignment %" PRIuPTR " is not a power of two up to 1 GiB", value);
    return oa_complain(complaint, OA_BAD_TRAIT, "%s must be above 0", key_names[key]);
}

oa_status oa_traits_apply(struct oa_descriptor *descriptor, size_t count,
                          const struct oa_trait *traits, struct oa_complaint *complaint)
{
    if (count > 0 && !traits)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "%zu traits at a null pointer", count);
    struct oa_trait culprit = {0};
    switch (oa_traits_check(descriptor, count, traits, &culprit)) {
    case OA_UNKNOWN_KEY:
        return oa_complain(complaint, OA_BAD_TRAIT, "%d is not a trait key", culprit.key);
    case OA_KEY_GIVEN_TWICE:
        return oa_complain(complaint, OA_BAD_TRAIT, "%s is given twice, with different values",
                           key_names[culprit.key]);
    case OA_BAD_VALUE:
        return refuse_value(culprit.key, culprit.value, complaint);
    case OA_NO_FB_DATA:
        return oa_complain(complaint, OA_BAD_TRAIT, "allocator_fb needs an allocator in fb_data");
    default:
        return OA_OK;
    }
}

static bool choice_from_text(int key, struct oa_text text, uintptr_t *value)
{
    static const struct {
        const char *name;
        uintptr_t value;
    } synonyms[] = {{"sequential", OA_SYNC_SERIALIZED},
                    {"1", true},
                    {"yes", true},
                    {"on", true},
                    {".true.", true},
                    {"0", false},
                    {"no", false},
                    {"off", false},
                    {".false.", false}};
    for (*value = 0; *value < OA_COUNT(value_names); ++*value)
        if (oa_trait_has_choice(key, *value) && oa_text_is(text, value_names[*value]))
            return true;
    for (size_t i = 0; i < OA_COUNT(synonyms); i++) {
        *value = synonyms[i].value;
        if (oa_trait_has_choice(key, *value) && oa_text_is(text, synonyms[i].name))
            return true;
    }
    return false;
}

oa_status oa_trait_from_text(struct oa_text key, struct oa_text value, struct oa_trait *trait,
                             struct oa_complaint *complaint)
{
    struct oa_text bare_key = key, bare_value = value;
    oa_text_skip(&bare_key, "omp_atk_");
    oa_text_skip(&bare_value, "omp_atv_");
    *trait = (struct oa_trait){1, OA_TRAIT_DEFAULT};
    while (trait->key <= OA_LAST_TRAIT && !oa_text_is(bare_key, key_names[trait->key]))
        trait->key++;
    if (trait->key > OA_LAST_TRAIT)
        return oa_complain(complaint, OA_BAD_TRAIT, "'%.*s' is not a trait", OA_TEXT_SHOWN(key));
    const char *name = key_names[trait->key];
    if (value.length == 0)
        return oa_complain(complaint, OA_BAD_TRAIT, "%s has no value", name);
    if (trait->key == OA_TRAIT_FB_DATA || oa_text_is(bare_value, "default"))
        return OA_OK;
    if (oa_trait_choices(trait->key) != 0)
        return choice_from_text(trait->key, bare_value, &trait->value)
                   ? OA_OK
                   : complain_of_value(trait->key, value, complaint);
    struct oa_complaint detail;
    if (oa_text_to_size(value, &trait->value, &detail) != OA_OK)
        return oa_complain(complaint, OA_BAD_TRAIT, "%s: %s", name, detail.text);
    return OA_OK;
}
