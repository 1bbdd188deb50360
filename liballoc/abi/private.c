#include "abi/private.h"

#include <stdlib.h>

#include "allocator/handles.h"
#include "allocator/notation.h"
#include "allocator/process.h"
#include "heap/page_map.h"

bool oa_private_owns(const void *block)
{
    return oa_page_map_get(block) != NULL;
}

bool oa_private_is_inside(void)
{
    return oa_locks_held > 0;
}

bool oa_private_malloc_settings(oa_allocator *allocator, size_t *min_size)
{
    const char *text = getenv("OMPALLOC_MALLOC");
    struct oa_descriptor descriptor;
    struct oa_complaint complaint;
    oa_start();
    if (oa_text_from(text).length == 0)
        return false;
    if (oa_malloc_settings_from_text(text, getenv("OMPALLOC_MALLOC_MIN_SIZE"), &descriptor,
                                     min_size, &complaint) != OA_OK) {
        oa_warn("OMPALLOC_MALLOC: %s; the heap is not placed", complaint.text);
        return false;
    }
    *allocator = descriptor.handle;
    return *allocator != 0 || oa_handle_create(&descriptor, NULL, allocator) == OA_OK;
}
