#include "allocator/notation.h"

#include "allocator/predefined.h"

enum form { AS_ALLOCATOR, AS_SPACE, AS_SHORT_NAME };

static const struct oa_predefined *look_up(struct oa_text name, bool short_names, enum form *form)
{
    for (const struct oa_predefined *entry = oa_predefined_allocators; entry->stem; entry++) {
        struct oa_text rest = name;
        bool has_stem = oa_text_skip(&rest, entry->stem);
        /* libomp has always taken the number of one of OpenMP's own allocators. */
        bool is_number =
            name.length == 1 && entry->handle < 10 && name.start[0] == (char)('0' + entry->handle);
        if (is_number || (has_stem && oa_text_is(rest, "_alloc")))
            *form = AS_ALLOCATOR;
        else if (has_stem && entry->names_space && oa_text_is(rest, "_space"))
            *form = AS_SPACE;
        else if (short_names && oa_text_is(name, entry->short_name))
            *form = AS_SHORT_NAME;
        else
            continue;
        return entry;
    }
    return NULL;
}

static oa_status read_trait(struct oa_text item, bool short_names, struct oa_trait *trait,
                            struct oa_complaint *complaint)
{
    struct oa_text key;
    oa_text_split(&item, '=', &key);
    oa_status status = oa_trait_from_text(key, item, trait, complaint);
    if (status != OA_OK || trait->key != OA_TRAIT_FB_DATA)
        return status;
    enum form form;
    const struct oa_predefined *other = look_up(item, short_names, &form);
    if (!other || form == AS_SPACE)
        return oa_complain(complaint, OA_BAD_TRAIT, "fb_data: '%.*s' is not a predefined allocator",
                           OA_TEXT_SHOWN(item));
    trait->value = other->handle;
    return OA_OK;
}

static oa_status read_traits(struct oa_text list, bool short_names,
                             struct oa_descriptor *descriptor, struct oa_complaint *complaint)
{
    /* Exact repeats are dropped, so one more than there are keys is bound to be refused. */
    struct oa_trait traits[OA_LAST_TRAIT + 1];
    size_t count = 0;
    while (list.length > 0 && count <= OA_LAST_TRAIT) {
        struct oa_text item;
        oa_text_split(&list, ',', &item);
        if (item.length == 0)
            continue;
        if (read_trait(item, short_names, &traits[count], complaint) != OA_OK)
            return OA_BAD_TRAIT;
        size_t same = 0;
        while (traits[same].key != traits[count].key || traits[same].value != traits[count].value)
            same++;
        count += same == count;
    }
    return oa_traits_apply(descriptor, count, traits, complaint);
}

oa_status oa_descriptor_from_text(struct oa_text text, bool short_names,
                                  struct oa_descriptor *descriptor, struct oa_complaint *complaint)
{
    struct oa_text name;
    enum form form;
    oa_text_split(&text, ':', &name);
    const struct oa_predefined *predefined = look_up(name, short_names, &form);
    if (!predefined)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "'%.*s' is not a predefined allocator or memory space, such as %s",
                           OA_TEXT_SHOWN(name), short_names ? "high_bw" : "omp_high_bw_mem_alloc");
    *descriptor = oa_predefined_descriptor(predefined);
    if (form != AS_SPACE && text.length == 0)
        return OA_OK;
    if (form == AS_ALLOCATOR || !predefined->names_space)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "'%.*s' is an allocator; traits must follow a memory space, such as "
                           "omp_default_mem_space",
                           OA_TEXT_SHOWN(name));
    *descriptor = oa_default_descriptor(predefined->space);
    return read_traits(text, short_names, descriptor, complaint);
}

oa_status oa_malloc_settings_from_text(const char *allocator, const char *min_size_text,
                                       struct oa_descriptor *descriptor, size_t *min_size,
                                       struct oa_complaint *complaint)
{
    oa_status status =
        oa_descriptor_from_text(oa_text_from(allocator), true, descriptor, complaint);
    if (status != OA_OK)
        return status;
    /* Naming the team means calling the OpenMP runtime, which calls malloc. */
    if (oa_pools_follow_teams(descriptor))
        return oa_complain(complaint, OA_BAD_TRAIT, "malloc cannot have a pool per team or group");
    *min_size = 0;
    struct oa_text size = oa_text_from(min_size_text);
    return size.length > 0 ? oa_text_to_size(size, min_size, complaint) : OA_OK;
}
