#include "offload/table/attachments.h"

#include "offload/base/records.h"
#include "offload/base/report.h"

enum { BITS = 64 };

struct oa_attachments {
    uintptr_t origin;
    struct oa_range span; /* of the pointers' first bytes; the bits outside it are never touched */
    uint64_t bits[];
};

void oa_attachments_add(struct oa_attachments **set, struct oa_range mapping, uintptr_t pointer)
{
    struct oa_attachments *own = *set;
    if (!own) {
        size_t size = sizeof *own + (oa_range_size(mapping) / BITS + 1) * sizeof *own->bits;
        *set = own = oa_calloc(1, size, oa_records);
        if (!own)
            OA_FATAL("the offload runtime cannot get %zu bytes for attached pointers", size);
        own->origin = mapping.begin;
        own->span = oa_range_at(pointer, 1);
    }
    size_t offset = pointer - own->origin;
    own->bits[offset / BITS] |= UINT64_C(1) << offset % BITS;
    own->span =
        (struct oa_range){oa_min(own->span.begin, pointer), oa_max(own->span.end, pointer + 1)};
}

uintptr_t oa_attachments_next(const struct oa_attachments *set, struct oa_range range)
{
    uintptr_t end = oa_min(range.end, set->span.end);
    for (uintptr_t at = oa_max(range.begin - (sizeof(void *) - 1), set->span.begin); at < end;) {
        size_t offset = at - set->origin;
        uint64_t rest = set->bits[offset / BITS] >> offset % BITS;
        if (rest != 0) {
            at += (size_t)__builtin_ctzll(rest);
            return at < end ? at : 0;
        }
        at += BITS - offset % BITS;
    }
    return 0;
}
