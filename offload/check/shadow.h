/* What the check knows of one mapping: both sides' bytes as it last saw them, and a mark for each
 * byte that is out of date. A side whose bytes differ from what was last seen has written them
 * since. Device memory that was never written needs no marks, since it holds poison. */
#ifndef OA_OFFLOAD_CHECK_SHADOW_H
#define OA_OFFLOAD_CHECK_SHADOW_H

#include "base/list.h"
#include "offload/base/events.h"

enum oa_mark {
    OA_HOST_IS_NEWER = 0x1,
    OA_WAS_LOST = 0x2, /* an earlier mapping had a result here, which the host never got */
    OA_DEVICE_IS_NEWER = 0x4,
    OA_WAS_POISONED = 0x8, /* poison has been copied to the host */

    OA_WRONG_ON_DEVICE = OA_HOST_IS_NEWER | OA_WAS_LOST,
    OA_WRONG_ON_HOST = OA_DEVICE_IS_NEWER | OA_WAS_POISONED
};

struct oa_shadow {
    struct oa_list link;
    const struct oa_device *device;
    struct oa_range host;
    struct oa_range data;  /* the device's */
    struct oa_range block; /* the same, with its margins if it has them */
    const char *name;

    /* The latest region that changed it, the latest fetch of poison, the directive that ended it,
     * and the one that ended the mapping whose results it lacks. */
    const struct oa_location *changed_at, *poisoned_at, *ended_at, *lost_at;

    bool has_ended;    /* only the host's side is left */
    bool is_global;    /* `declare target` */
    bool follows_host; /* false for a private copy, and once the host's memory is gone */
    bool may_hold_poison, was_sent, was_fetched, poison_hit_data;
    uint8_t kinds; /* all marks that it may have */

    /* Each is padded with zeros to whole words. */
    uint8_t *on_host, *on_device, *marks;
};

/* All shadows, those that have ended too. */
extern OA_HIDDEN struct oa_list oa_shadows;

#define OA_EACH_SHADOW(shadow)                                                                     \
    for (struct oa_shadow * (shadow) = OA_ITEM(oa_shadows.next, struct oa_shadow, link),           \
                            *following;                                                            \
         &(shadow)->link != &oa_shadows &&                                                         \
         (following = OA_ITEM((shadow)->link.next, struct oa_shadow, link));                       \
         (shadow) = following)

size_t oa_shadow_count(void);

/* The one whose block has this address of a device's, or NULL. */
struct oa_shadow *oa_shadow_at(uintptr_t address);

/* The same, or else the next one above. */
struct oa_shadow *oa_shadow_from(uintptr_t address);

/* Without memory for a shadow, the mapping is not checked. */
void oa_shadow_create(const struct oa_operation *allocation);
void oa_shadow_create_global(const struct oa_device *device, struct oa_range host,
                             uintptr_t address, const char *name);
void oa_shadow_note_copy(const struct oa_operation *copy, const struct oa_location *location);

/* It is kept, for a while, if the host's copy is wrong. */
void oa_shadow_end(uintptr_t address, const struct oa_location *location);
void oa_shadow_destroy(struct oa_shadow *shadow);

/* These mark what a side has changed. The first gives false if that has destroyed the shadow. */
bool oa_shadow_compare_host(struct oa_shadow *shadow);
void oa_shadow_compare_device(struct oa_shadow *shadow);
void oa_shadows_compare(const struct oa_device *device);

/* What is next found changed on a device is put down to this region. */
void oa_shadows_note_region(const struct oa_location *location);

/* Whether a region was lately seen to store this address, which may be from its own `malloc`. */
bool oa_region_has_stored(uintptr_t address);

void oa_shadows_forget(struct oa_range library);

/* OFFSETS are from the first byte, and are cut to the shadow's size. */
uint8_t oa_shadow_marks_in(const struct oa_shadow *shadow, struct oa_range offsets);
void oa_shadow_clear(struct oa_shadow *shadow, struct oa_range offsets, uint8_t marks);

/* From the end of the data to that of its page. It is poison, and empty without margins. */
struct oa_range oa_shadow_slack(const struct oa_shadow *shadow);

#endif
