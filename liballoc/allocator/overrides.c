#include "allocator/overrides.h"

#include <string.h>

#include "allocator/limits.h"
#include "allocator/notation.h"
#include "allocator/observed.h"
#include "allocator/predefined.h"
#include "allocator/spaces.h"

typedef oa_status item_reader(struct oa_text name, struct oa_text value, bool apply,
                              struct oa_complaint *complaint);

/* After a colon, commas belong to a list of traits, and only a semicolon ends the item. */
static struct oa_text next_item(struct oa_text *rest)
{
    size_t first = 0;
    while (first < rest->length && !strchr(",:;", rest->start[first]))
        first++;
    struct oa_text item;
    oa_text_split(rest, first < rest->length && rest->start[first] == ',' ? ',' : ';', &item);
    return item;
}

static oa_status read_items(struct oa_text text, item_reader *read, const char *example, bool apply,
                            struct oa_complaint *complaint)
{
    oa_status status = OA_OK;
    while (text.length > 0 && status == OA_OK) {
        struct oa_text item = next_item(&text), value = item, name;
        if (item.length == 0)
            continue;
        status = oa_text_split(&value, '=', &name) && value.length > 0
                     ? read(name, value, apply, complaint)
                     : oa_complain(complaint, OA_BAD_ARGUMENT, "'%.*s' is not of the form %s",
                                   OA_TEXT_SHOWN(item), example);
    }
    return status;
}

static oa_status read_map(struct oa_text name, struct oa_text value, bool apply,
                          struct oa_complaint *complaint)
{
    struct oa_descriptor from, to;
    oa_status status = oa_descriptor_from_text(name, true, &from, complaint);
    if (status == OA_OK)
        status = oa_descriptor_from_text(value, true, &to, complaint);
    if (status != OA_OK)
        return status;
    if (from.handle == 0)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "'%.*s' is a memory space; name an allocator, such as high_bw",
                           OA_TEXT_SHOWN(name));
    if (to.fallback == OA_FALLBACK_ALLOCATOR)
        return oa_complain(complaint, OA_BAD_TRAIT,
                           "a predefined allocator cannot be given allocator_fb");
    /* The default allocator has no fallback only because it is the last resort. */
    if (to.handle == OA_DEFAULT_HANDLE)
        to.fallback = from.fallback;
    to.handle = from.handle;
    if (apply && !oa_handle_redefine(&to))
        return oa_complain(complaint, OA_OUT_OF_MEMORY, "out of memory");
    if (apply && to.handle == OA_DEFAULT_HANDLE)
        oa_allocator_rename(oa_handle_last_resort(), "default_mem_fb");
    return OA_OK;
}

static oa_status read_limit(struct oa_text name, struct oa_text value, bool apply,
                            struct oa_complaint *complaint)
{
    struct oa_descriptor named;
    struct oa_amount amount;
    oa_status status = oa_descriptor_from_text(name, true, &named, complaint);
    if (status == OA_OK)
        status = oa_text_to_amount(value, &amount, complaint);
    if (status != OA_OK)
        return status;
    /* Those allocators have no space of their own, and capping theirs would be a surprise. */
    if (named.space == OA_SPACE_DEFAULT && named.handle > OA_DEFAULT_HANDLE)
        return oa_complain(complaint, OA_BAD_SPACE, "'%.*s' is not a memory space, such as high_bw",
                           OA_TEXT_SHOWN(name));
    if (amount.is_share && named.space >= OA_SPACE_TARGET_HOST)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "give the limit on a GPU's memory as a size");
    if (apply && !oa_limit_set(named.space, amount))
        return oa_complain(complaint, OA_TOO_MANY, "too many spaces have limits");
    return OA_OK;
}

oa_status oa_maps_from_text(struct oa_text text, bool apply, struct oa_complaint *complaint)
{
    return read_items(text, read_map, "high_bw=large_cap", apply, complaint);
}

oa_status oa_limits_from_text(struct oa_text text, bool apply, struct oa_complaint *complaint)
{
    return read_items(text, read_limit, "high_bw=16G", apply, complaint);
}
