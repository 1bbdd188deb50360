#include "allocator/traits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "allocator/spaces.h"
#include "base/bits.h"
#include "heap/size_class.h"

#define BIT(value) (1U << (value))
#define ACCESS_VALUES                                                                              \
    (BIT(OA_ACCESS_ALL) | BIT(OA_ACCESS_THREAD) | BIT(OA_ACCESS_PTEAM) | BIT(OA_ACCESS_CGROUP) |   \
     BIT(OA_VALUE_ALL) | BIT(OA_VALUE_MEMSPACE))

static const struct {
    const char *name;
    uint32_t choices; /* a bit for each value, or none if the value is a number */
} keys[OA_LAST_TRAIT + 1] = {
    [OA_TRAIT_SYNC_HINT] = {"sync_hint", BIT(OA_SYNC_CONTENDED) | BIT(OA_SYNC_UNCONTENDED) |
                                             BIT(OA_SYNC_SERIALIZED) | BIT(OA_SYNC_PRIVATE)},
    [OA_TRAIT_ALIGNMENT] = {"alignment", 0},
    [OA_TRAIT_ACCESS] = {"access", ACCESS_VALUES},
    [OA_TRAIT_POOL_SIZE] = {"pool_size", 0},
    [OA_TRAIT_FALLBACK] = {"fallback", BIT(OA_FALLBACK_DEFAULT_MEM) | BIT(OA_FALLBACK_NULL) |
                                           BIT(OA_FALLBACK_ABORT) | BIT(OA_FALLBACK_ALLOCATOR)},
    [OA_TRAIT_FB_DATA] = {"fb_data", 0},
    [OA_TRAIT_PINNED] = {"pinned", BIT(false) | BIT(true)},
    [OA_TRAIT_PARTITION] = {"partition", BIT(OA_PARTITION_ENVIRONMENT) | BIT(OA_PARTITION_NEAREST) |
                                             BIT(OA_PARTITION_BLOCKED) |
                                             BIT(OA_PARTITION_INTERLEAVED)},
    [OA_TRAIT_PIN_DEVICE] = {"pin_device", 0},
    [OA_TRAIT_PREFERRED_DEVICE] = {"preferred_device", 0},
    [OA_TRAIT_DEVICE_ACCESS] = {"device_access",
                                ACCESS_VALUES | BIT(OA_VALUE_SINGLE) | BIT(OA_VALUE_MULTIPLE)},
    [OA_TRAIT_TARGET_ACCESS] = {"target_access", BIT(OA_VALUE_SINGLE) | BIT(OA_VALUE_MULTIPLE)},
    [OA_TRAIT_ATOMIC_SCOPE] = {"atomic_scope", BIT(OA_ACCESS_ALL) | BIT(OA_VALUE_ALL)},
    [OA_TRAIT_PART_SIZE] = {"part_size", 0},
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

static bool is_choice(int key, uintptr_t value)
{
    return value < OA_COUNT(value_names) && (keys[key].choices & BIT(value)) != 0;
}

static oa_status complain_of_value(int key, struct oa_text value, struct oa_complaint *complaint)
{
    char choices[100] = "";
    for (size_t i = 0, length = 0; i < OA_COUNT(value_names); i++)
        if (is_choice(key, i))
            length += (size_t)snprintf(choices + length, sizeof choices - length, "%s%s",
                                       length > 0 ? ", " : "", value_names[i]);
    return oa_complain(complaint, OA_BAD_TRAIT, "%s cannot be '%.*s'; it takes %s", keys[key].name,
                       OA_TEXT_SHOWN(value), choices);
}

static oa_status check_value(int key, uintptr_t value, struct oa_complaint *complaint)
{
    if (keys[key].choices != 0 && !is_choice(key, value)) {
        char number[24];
        (void)snprintf(number, sizeof number, "%" PRIuPTR, value);
        bool has_name = value < OA_COUNT(value_names) && value_names[value];
        return complain_of_value(key, oa_text_from(has_name ? value_names[value] : number),
                                 complaint);
    }
    if (key == OA_TRAIT_ALIGNMENT && (!oa_is_power_of_two(value) || value > OA_MAX_ALIGNMENT))
        return oa_complain(complaint, OA_BAD_TRAIT,
                           "alignment %" PRIuPTR " is not a power of two up to 1 GiB", value);
    if ((key == OA_TRAIT_POOL_SIZE || key == OA_TRAIT_PART_SIZE) && value == 0)
        return oa_complain(complaint, OA_BAD_TRAIT, "%s must be above 0", keys[key].name);
    return OA_OK;
}

/* Traits that are not stored hold anyway: any thread may use any allocator, and host memory is the
 * same to every device that can reach it. */
static void store(struct oa_descriptor *descriptor, int key, uintptr_t value)
{
    switch (key) {
    case OA_TRAIT_ALIGNMENT:
        descriptor->alignment = oa_max(value, OA_MIN_ALIGNMENT);
        break;
    case OA_TRAIT_ACCESS:
        descriptor->access = value <= OA_ACCESS_CGROUP ? (uint8_t)value : OA_ACCESS_ALL;
        break;
    case OA_TRAIT_POOL_SIZE:
        descriptor->pool_size = value;
        break;
    case OA_TRAIT_FALLBACK:
        descriptor->fallback = (uint8_t)value;
        break;
    case OA_TRAIT_FB_DATA:
        descriptor->fallback_allocator = value;
        break;
    case OA_TRAIT_PINNED:
        descriptor->pinned = (uint8_t)value;
        break;
    case OA_TRAIT_PARTITION:
        descriptor->partition = (uint8_t)value;
        break;
    case OA_TRAIT_PART_SIZE:
        descriptor->part_size = value;
        break;
    default:
        break;
    }
}

/* GPU code expects the alignment of cudaMalloc, and would fault on default memory. GCC gives its
 * managed allocator the usual fallback. */
struct oa_descriptor oa_default_descriptor(oa_space space)
{
    enum { GPU_ALIGNMENT = 256 };
    bool for_gpu = oa_space_needs_device(space) || oa_space_behind(space) != space;
    bool falls_back = !for_gpu || space == OA_SPACE_GNU_MANAGED;
    return (struct oa_descriptor){.alignment = for_gpu ? GPU_ALIGNMENT : OA_MIN_ALIGNMENT,
                                  .space = (uint32_t)space,
                                  .access = OA_ACCESS_ALL,
                                  .fallback =
                                      falls_back ? OA_FALLBACK_DEFAULT_MEM : OA_FALLBACK_NULL,
                                  .partition = OA_PARTITION_ENVIRONMENT};
}

oa_status oa_traits_apply(struct oa_descriptor *descriptor, size_t count,
                          const struct oa_trait *traits, struct oa_complaint *complaint)
{
    if (count > 0 && !traits)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "%zu traits at a null pointer", count);
    const struct oa_trait *seen[OA_LAST_TRAIT + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        int key = traits[i].key;
        if (key < 1 || key > OA_LAST_TRAIT)
            return oa_complain(complaint, OA_BAD_TRAIT, "%d is not a trait key", key);
        if (seen[key] && seen[key]->value != traits[i].value)
            return oa_complain(complaint, OA_BAD_TRAIT, "%s is given twice, with different values",
                               keys[key].name);
        seen[key] = &traits[i];
        if (traits[i].value == OA_TRAIT_DEFAULT)
            continue;
        if (check_value(key, traits[i].value, complaint) != OA_OK)
            return OA_BAD_TRAIT;
        store(descriptor, key, traits[i].value);
    }
    if (descriptor->fallback != OA_FALLBACK_ALLOCATOR)
        descriptor->fallback_allocator = 0;
    else if (descriptor->fallback_allocator == 0)
        return oa_complain(complaint, OA_BAD_TRAIT, "allocator_fb needs an allocator in fb_data");
    if (descriptor->partition != OA_PARTITION_INTERLEAVED)
        descriptor->part_size = 0;
    return OA_OK;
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
        if (is_choice(key, *value) && oa_text_is(text, value_names[*value]))
            return true;
    for (size_t i = 0; i < OA_COUNT(synonyms); i++) {
        *value = synonyms[i].value;
        if (is_choice(key, *value) && oa_text_is(text, synonyms[i].name))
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
    while (trait->key <= OA_LAST_TRAIT && !oa_text_is(bare_key, keys[trait->key].name))
        trait->key++;
    if (trait->key > OA_LAST_TRAIT)
        return oa_complain(complaint, OA_BAD_TRAIT, "'%.*s' is not a trait", OA_TEXT_SHOWN(key));
    const char *name = keys[trait->key].name;
    if (value.length == 0)
        return oa_complain(complaint, OA_BAD_TRAIT, "%s has no value", name);
    if (trait->key == OA_TRAIT_FB_DATA || oa_text_is(bare_value, "default"))
        return OA_OK;
    if (keys[trait->key].choices != 0)
        return choice_from_text(trait->key, bare_value, &trait->value)
                   ? OA_OK
                   : complain_of_value(trait->key, value, complaint);
    struct oa_complaint detail;
    if (oa_text_to_size(value, &trait->value, &detail) != OA_OK)
        return oa_complain(complaint, OA_BAD_TRAIT, "%s: %s", name, detail.text);
    return OA_OK;
}
