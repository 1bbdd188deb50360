/* OMPALLOC_MAP and OMPALLOC_LIMIT. */
#include "allocator/overrides.h"

#include "fuzz.h"

typedef oa_status reader(struct oa_text text, bool apply, struct oa_complaint *complaint);

static bool accepts(reader *read, const char *text)
{
    struct oa_complaint complaint = {""};
    bool accepted = read(oa_text_from(text), false, &complaint) == OA_OK;
    if (!accepted)
        require_reason(complaint.text);
    return accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = as_string(bytes, size), *typed = retype(text);
    REQUIRE(accepts(oa_maps_from_text, text) == accepts(oa_maps_from_text, typed));
    REQUIRE(accepts(oa_limits_from_text, text) == accepts(oa_limits_from_text, typed));
    free(typed);
    free(text);
    return 0;
}
