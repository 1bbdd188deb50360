#include "offload/table/fixed.h"

oa_status oa_fixed_add(struct oa_table *table, enum oa_mapping_kind kind, struct oa_range host,
                       uintptr_t device, const char *name, struct oa_complaint *complaint)
{
    struct oa_claim claim = {.range = host};
    oa_mapping_claim(table, &claim, true);
    if (claim.outcome == OA_COLLIDES)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "it overlaps %s", claim.other_shown.text);
    if (claim.outcome == OA_NO_ROOM)
        return oa_complain(complaint, OA_OUT_OF_MEMORY, "out of memory");

    struct oa_mapping *mapping = claim.mapping;
    oa_status status = OA_OK;
    if (claim.outcome == OA_CREATED) {
        mapping->kind = kind;
        mapping->device = device;
        atomic_store_explicit(&mapping->name, name, memory_order_relaxed);
        oa_mapping_set_count(mapping, OA_DYNAMIC_COUNT, OA_FOREVER);
    } else if (mapping->kind != kind || mapping->host.begin != host.begin ||
               mapping->device != device) {
        status = oa_complain(complaint, OA_BAD_ARGUMENT, "it is already mapped, as %s",
                             oa_mapping_show(mapping).text);
    }
    oa_mapping_unlock(mapping);
    return status;
}

oa_status oa_fixed_remove(struct oa_table *table, enum oa_mapping_kind kind, uintptr_t host,
                          uintptr_t device, struct oa_complaint *complaint)
{
    struct oa_claim claim = {.range = oa_range_at(host, 1)};
    oa_mapping_claim(table, &claim, false);
    if (claim.outcome != OA_FOUND)
        return oa_complain(complaint, OA_BAD_POINTER, "it is not mapped");

    struct oa_mapping *mapping = claim.mapping;
    oa_status status = OA_OK;
    if (mapping->kind != kind || mapping->host.begin != host ||
        (device != 0 && mapping->device != device))
        status = oa_complain(complaint, OA_BAD_POINTER, "no association starts there; it is in %s",
                             oa_mapping_show(mapping).text);
    else if (kind == OA_ASSOCIATED && oa_mapping_count(mapping, OA_HOLD_COUNT) > 0)
        status = oa_complain(complaint, OA_BAD_POINTER, "an ompx_hold map still holds it");
    if (status == OA_OK)
        oa_mapping_remove(table, mapping);
    else
        oa_mapping_unlock(mapping);
    return status;
}
