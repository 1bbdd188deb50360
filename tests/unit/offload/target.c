/* Which AMD GPU runs which image. */
#include "offload/device/hsa/target.h"

#include <stdlib.h>
#include <string.h>

#include "unit/unit.h"

static int fit(const char *image, const char *device)
{
    return oa_hsa_target_fit(oa_text_from(image), oa_text_from(device));
}

TEST(a_fixed_feature_must_match_and_is_preferred)
{
    const char *device = "gfx90a:sramecc+:xnack-";
    assert_true(fit("gfx90a", device) > 0);
    assert_true(fit("gfx90a:xnack-", device) > fit("gfx90a", device));
    assert_true(fit(device, device) > fit("gfx90a:xnack-", device));
    assert_int_equal(fit("gfx90a:xnack+", device), 0);
    assert_int_equal(fit("gfx90a:xnack-", "gfx90a"), 0);
    assert_int_equal(fit("gfx90", device), 0);
    assert_int_equal(fit("", device), 0);
}

TEST(a_target_that_is_cut_short_is_none)
{
    static const char *const notes[] = {"\255amdhsa.target\271" OA_HSA_TRIPLE "gfx942",
                                        "\255amdhsa.target\331\040" OA_HSA_TRIPLE "gfx942:xnack+"};
    for (size_t i = 0; i < COUNT(notes); i++) {
        for (size_t size = 1; size <= strlen(notes[i]); size++) {
            char *exact = memcpy(malloc(size), notes[i], size);
            assert_int_equal(oa_text_is(oa_hsa_image_target(exact, size), strstr(notes[i], "gfx")),
                             size == strlen(notes[i]));
            assert_true(size == strlen(notes[i]) || oa_hsa_image_target(exact, size).length == 0);
            free(exact);
        }
    }
}
