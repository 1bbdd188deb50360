/* The compiler passes no alignment, so the host address has to show it: that of the item, or that
 * of its base when it is a member or a section.
 *
 * Most of what an address shows is chance. No type is aligned to more than its size, and no
 * instruction needs more than 64 bytes, so that much is always kept. A variable may still be
 * declared with more, and up to 4 KiB is kept for it too, except among a crowd of small mappings.
 * Those are the slices of an array, which would take four times their size. */
#include "offload/map/placement.h"

#include "abi/private.h"
#include "offload/base/notes.h"
#include "offload/check/margins.h"
#include "offload/observe/observe.h"

enum { VECTOR = 64, PAGE = 4096, CROWD = 256 };

static const char *why_no_memory(const struct oa_device *device)
{
    return device->gpu && oa_private_gpus_are_lost() ? OA_NO_GPU_AFTER_FORK
                                                     : oa_status_text(oa_last_status());
}

static uintptr_t allocate(const struct oa_construct *construct, const struct oa_item *item,
                          size_t alignment, size_t before, size_t after)
{
    const struct oa_device *device = &construct->target->device;
    void *block = oa_aligned_alloc(alignment, before + item->size + after, device->memory);
    if (!block)
        OA_REFUSE_ITEM(construct, "cannot map", item, ": %s", why_no_memory(device));
    return (uintptr_t)block + before;
}

static __attribute__((noinline)) uintptr_t allocate_observed(const struct oa_construct *construct,
                                                             const struct oa_item *item,
                                                             size_t alignment, uint16_t *padding)
{
    struct oa_operation operation = {OA_ALLOCATE,         &construct->target->device,
                                     .host = item->begin, .size = item->size,
                                     .name = item->name,  .type = item->type};
    oa_observe_operation(&operation);
    size_t after = 0;
    if (operation.wants_margins && alignment <= OA_CHECK_PAGE) {
        /* The data ends as near to a page's end as its alignment allows. */
        size_t pages = oa_round_up(*padding + item->size, OA_CHECK_PAGE);
        *padding += OA_CHECK_PAGE + (pages - *padding - item->size) / alignment * alignment;
        after = OA_CHECK_PAGE + pages - *padding - item->size + oa_check_margin_after(item->size);
        alignment = OA_CHECK_PAGE;
    }
    operation.wants_margins = after > 0;
    operation.address = allocate(construct, item, alignment, *padding, after);
    oa_observe_operation_end(&operation, NULL);
    if (oa_tells(OA_TELL_REPORT))
        oa_note_traffic(operation.device->number, item->name, OA_VARIABLE_MAPPED, item->size);
    return operation.address;
}

uintptr_t oa_place_item(const struct oa_construct *construct, const struct oa_item *item,
                        size_t crowd, uint16_t *padding)
{
    size_t most = oa_max((size_t)1 << oa_log2(item->size), crowd < CROWD ? PAGE : VECTOR);
    size_t of_item = oa_lowest_bit(item->begin | oa_min(most, OA_GIB));
    size_t of_base = oa_lowest_bit(item->base | oa_min(most, PAGE));
    size_t alignment = oa_max(of_item, of_base);
    *padding = (uint16_t)(item->begin & (alignment - 1));
    return oa_is_observed() ? allocate_observed(construct, item, alignment, padding)
                            : allocate(construct, item, alignment, *padding, 0);
}
