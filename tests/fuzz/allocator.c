/* OMP_ALLOCATOR and OMPALLOC_MALLOC. */
#include "allocator/notation.h"
#include "allocator/spaces.h"
#include "base/bits.h"
#include "fuzz.h"

static void require_sound(struct oa_descriptor traits)
{
    oa_space space = traits.space;
    REQUIRE(oa_space_check(&space) && traits.handle < OA_FIRST_USER_INDEX);
    REQUIRE(oa_is_power_of_two(traits.alignment) && traits.alignment >= 16 &&
            traits.alignment <= OA_MAX_ALIGNMENT);
    REQUIRE(traits.access >= OA_ACCESS_ALL && traits.access <= OA_ACCESS_CGROUP);
    REQUIRE(traits.fallback >= OA_FALLBACK_DEFAULT_MEM && traits.fallback <= OA_FALLBACK_ALLOCATOR);
    REQUIRE(traits.partition >= OA_PARTITION_ENVIRONMENT &&
            traits.partition <= OA_PARTITION_INTERLEAVED);
    REQUIRE((traits.fallback == OA_FALLBACK_ALLOCATOR) == (traits.fallback_allocator != 0));
    REQUIRE(traits.fallback_allocator < OA_FIRST_USER_INDEX && traits.pinned <= 1);
}

/* All zero if the text is refused. */
static struct oa_descriptor read_allocator(const char *text, bool short_names)
{
    struct oa_descriptor traits;
    struct oa_complaint complaint = {""};
    if (oa_descriptor_from_text(oa_text_from(text), short_names, &traits, &complaint) != OA_OK) {
        require_reason(complaint.text);
        return (struct oa_descriptor){0};
    }
    require_sound(traits);
    return traits;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = as_string(bytes, size), *typed = retype(text);
    struct oa_descriptor plain = read_allocator(text, false), brief = read_allocator(text, true),
                         retyped = read_allocator(typed, true);
    REQUIRE(memcmp(&brief, &retyped, sizeof brief) == 0);
    REQUIRE(plain.alignment == 0 || memcmp(&plain, &brief, sizeof plain) == 0);
    free(typed);
    free(text);
    return 0;
}
