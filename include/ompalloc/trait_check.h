/* The rules for traits, which the host's library and the device runtime both compile. They use no C
 * library, and leave the words of a refusal to the caller. */
#ifndef OMPALLOC_TRAIT_CHECK_H
#define OMPALLOC_TRAIT_CHECK_H

#include <ompalloc.h>
#include <ompalloc/descriptor.h>
#include <stdbool.h>

#define OA_MAX_ALIGNMENT ((size_t)1 << 30)

/* OpenMP 6.0's further keys and values, as LLVM numbers them. */
enum {
    OA_TRAIT_PIN_DEVICE = 9,
    OA_TRAIT_PREFERRED_DEVICE = 10,
    OA_TRAIT_DEVICE_ACCESS = 11,
    OA_TRAIT_TARGET_ACCESS = 12,
    OA_TRAIT_ATOMIC_SCOPE = 13,
    OA_LAST_TRAIT = OA_TRAIT_PART_SIZE
};
enum { OA_VALUE_ALL = 19, OA_VALUE_SINGLE = 20, OA_VALUE_MULTIPLE = 21, OA_VALUE_MEMSPACE = 22 };

enum oa_trait_fault {
    OA_TRAITS_HOLD,
    OA_UNKNOWN_KEY,
    OA_KEY_GIVEN_TWICE,
    OA_BAD_VALUE,
    OA_NO_FB_DATA, /* allocator_fb lacks its allocator */
};

static inline uint32_t oa_values_between(unsigned first, unsigned last)
{
    return (UINT32_C(2) << last) - (UINT32_C(1) << first);
}

/* A bit for each value that KEY takes, or none if its value is a number. */
static inline uint32_t oa_trait_choices(int key)
{
    uint32_t all = 1U << OA_VALUE_ALL;
    uint32_t devices = oa_values_between(OA_VALUE_SINGLE, OA_VALUE_MULTIPLE);
    uint32_t access =
        oa_values_between(OA_ACCESS_ALL, OA_ACCESS_CGROUP) | all | 1U << OA_VALUE_MEMSPACE;
    switch (key) {
    case OA_TRAIT_SYNC_HINT:
        return oa_values_between(OA_SYNC_CONTENDED, OA_SYNC_PRIVATE);
    case OA_TRAIT_ACCESS:
        return access;
    case OA_TRAIT_FALLBACK:
        return oa_values_between(OA_FALLBACK_DEFAULT_MEM, OA_FALLBACK_ALLOCATOR);
    case OA_TRAIT_PINNED:
        return oa_values_between(false, true);
    case OA_TRAIT_PARTITION:
        return oa_values_between(OA_PARTITION_ENVIRONMENT, OA_PARTITION_INTERLEAVED);
    case OA_TRAIT_DEVICE_ACCESS:
        return access | devices;
    case OA_TRAIT_TARGET_ACCESS:
        return devices;
    case OA_TRAIT_ATOMIC_SCOPE:
        return 1U << OA_ACCESS_ALL | all;
    default:
        return 0;
    }
}

static inline bool oa_trait_has_choice(int key, uintptr_t value)
{
    return value <= OA_VALUE_MEMSPACE && (oa_trait_choices(key) >> value & 1);
}

static inline bool oa_trait_takes(int key, uintptr_t value)
{
    if (oa_trait_choices(key) != 0)
        return oa_trait_has_choice(key, value);
    if (key == OA_TRAIT_ALIGNMENT)
        return value > 0 && (value & (value - 1)) == 0 && value <= OA_MAX_ALIGNMENT;
    return value > 0 || (key != OA_TRAIT_POOL_SIZE && key != OA_TRAIT_PART_SIZE);
}

/* Traits that are not stored hold anyway: any thread may use any allocator, and host memory is the
 * same to every device that can reach it. */
static inline void oa_trait_store(struct oa_descriptor *descriptor, int key, uintptr_t value)
{
    switch (key) {
    case OA_TRAIT_ALIGNMENT:
        descriptor->alignment = value > OA_DEFAULT_ALIGNMENT ? value : OA_DEFAULT_ALIGNMENT;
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

/* An allocator in SPACE with every trait at its default. GPU code expects the alignment of
 * cudaMalloc, and would fault on default memory. GCC gives its managed allocator the usual
 * fallback. */
static inline struct oa_descriptor oa_default_descriptor(oa_space space)
{
    enum { GPU_ALIGNMENT = 256 };
    bool for_gpu = oa_space_is_for_gpus(space);
    bool falls_back = !for_gpu || space == OA_SPACE_GNU_MANAGED;
    return (struct oa_descriptor){.alignment = for_gpu ? GPU_ALIGNMENT : OA_DEFAULT_ALIGNMENT,
                                  .space = (uint32_t)space,
                                  .access = OA_ACCESS_ALL,
                                  .fallback =
                                      falls_back ? OA_FALLBACK_DEFAULT_MEM : OA_FALLBACK_NULL,
                                  .partition = OA_PARTITION_ENVIRONMENT};
}

/* Checks the traits and applies them. *CULPRIT is the one that a fault is about, unless that is
 * OA_NO_FB_DATA. It does not look whether fb_data is a live handle. */
static inline enum oa_trait_fault oa_traits_check(struct oa_descriptor *descriptor, size_t count,
                                                  const struct oa_trait *traits,
                                                  struct oa_trait *culprit)
{
    const struct oa_trait *seen[OA_LAST_TRAIT + 1];
    uint32_t seen_keys = 0;
    for (size_t i = 0; i < count; i++) {
        int key = traits[i].key;
        *culprit = traits[i];
        if (key < 1 || key > OA_LAST_TRAIT)
            return OA_UNKNOWN_KEY;
        if ((seen_keys >> key & 1) && seen[key]->value != traits[i].value)
            return OA_KEY_GIVEN_TWICE;
        seen_keys |= 1U << key;
        seen[key] = &traits[i];
        if (traits[i].value == OA_TRAIT_DEFAULT)
            continue;
        if (!oa_trait_takes(key, traits[i].value))
            return OA_BAD_VALUE;
        oa_trait_store(descriptor, key, traits[i].value);
    }
    if (descriptor->fallback != OA_FALLBACK_ALLOCATOR)
        descriptor->fallback_allocator = 0;
    else if (descriptor->fallback_allocator == 0)
        return OA_NO_FB_DATA;
    if (descriptor->partition != OA_PARTITION_INTERLEAVED)
        descriptor->part_size = 0;
    return OA_TRAITS_HOLD;
}

#endif
