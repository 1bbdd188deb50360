#include "target.h"

#include <unistd.h>

#include "../report/values.h"
#include "allocator/limits.h"
#include "allocator/notation.h"
#include "allocator/space_tier.h"
#include "machine/discovery.h"

static const oa_space spaces[TIER_COUNT] = {
    [FAST] = OA_SPACE_HIGH_BW, [ORDINARY] = OA_SPACE_DEFAULT, [LARGE] = OA_SPACE_LARGE_CAP};

static struct oa_topology recorded;

static bool read_amounts(const char *option, const char *value, struct given *amounts)
{
    struct oa_complaint complaint;
    struct oa_text rest = oa_text_from(value), item, name;
    do {
        oa_text_split(&rest, memchr(rest.start, ';', rest.length) ? ';' : ',', &item);
        struct oa_descriptor traits = {0};
        struct oa_amount amount = {0};
        oa_status status =
            oa_text_split(&item, '=', &name)
                ? oa_descriptor_from_text(name, true, &traits, &complaint)
                : oa_complain(&complaint, OA_BAD_ARGUMENT, "'%.*s' is not of the form high_bw=16G",
                              OA_TEXT_SHOWN(name));
        if (status == OA_OK)
            status = oa_text_to_amount(item, &amount, &complaint);
        size_t tier = 0;
        while (status == OA_OK && tier < TIER_COUNT && spaces[tier] != traits.space)
            tier++;
        if (tier == TIER_COUNT)
            status = oa_complain(&complaint, OA_BAD_SPACE,
                                 "a plan is made for high_bw, default and large_cap, not '%.*s'",
                                 OA_TEXT_SHOWN(name));
        if (status != OA_OK) {
            oa_warn("tune: %s: %s", option, complaint.text);
            return false;
        }
        amounts[tier] = (struct given){true, amount};
    } while (rest.length > 0);
    return true;
}

bool add_fit(struct target *target, const char *value)
{
    if (strchr(value, '=') && access(value, F_OK) != 0)
        return read_amounts("--fit", value, target->sizes);
    struct oa_complaint complaint;
    if (oa_topology_load(&recorded, value, NULL, &complaint) != OA_OK) {
        oa_warn("tune: --fit takes a size such as high_bw=16G, or a file from lstopo: %s",
                complaint.text);
        return false;
    }
    target->xml_path = value;
    return true;
}

bool add_limit(struct target *target, const char *value)
{
    return read_amounts("--limit", value, target->limits);
}

static int64_t count_different(json_t *processes, const char *field)
{
    json_t *seen = json_object();
    EACH (process, processes) {
        json_t *value = json_object_get(process, field);
        json_t *key = json_sprintf("%s%lld", text_in(value), json_integer_value(value));
        if (!json_is_null(value))
            json_object_set(seen, text_in(key), json_true());
        json_decref(key);
    }
    int64_t count = larger((int64_t)json_object_size(seen), 1);
    json_decref(seen);
    return count;
}

static int64_t times(size_t bytes, int64_t count)
{
    return (int64_t)oa_min(bytes, (size_t)(INT64_MAX / 4 / count)) * count;
}

void measure_target(struct target *target, json_t *report)
{
    json_t *processes = list_of(report, "processes");
    int64_t hosts = count_different(processes, "host"), ranks = count_different(processes, "rank");
    bool is_live = !target->xml_path;
    const struct oa_topology *topology = is_live ? oa_machine() : &recorded;
    for (size_t i = 0; i < TIER_COUNT; i++) {
        struct oa_tier tier = oa_space_tier(topology, is_live, spaces[i], OA_PROVIDER_ANY);
        size_t size = is_live ? oa_space_size(spaces[i]) : oa_topology_size(topology, &tier.nodes);
        /* The kernel and the rest of the program keep a part. */
        int64_t room = times(size - size / (i == ORDINARY ? 8 : 32), hosts);
        if (target->sizes[i].is_given)
            room = times(oa_amount_of(target->sizes[i].amount, size), hosts);
        else if (i != ORDINARY && (!topology || tier.is_ordinary))
            room = target->limits[i].is_given ? INT64_MAX : 0;
        else if (i != ORDINARY && is_live)
            room = times(oa_share_of_space(spaces[i], (int)((ranks + hosts - 1) / hosts)), ranks);
        if (target->limits[i].is_given)
            room = smaller(room, times(oa_amount_of(target->limits[i].amount, size), ranks));
        target->room[i] = room;
        if (i == ORDINARY)
            target->has_sockets |= oa_nodes_count(&tier.nodes) > 1;
        target->has_sockets |= is_live && target->sizes[i].is_given;
    }
}
