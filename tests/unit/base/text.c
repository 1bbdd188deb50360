#include "base/text.h"

#include <string.h>

#include "unit/unit.h"

TEST(sizes_as_people_type_them)
{
    static const struct {
        const char *text;
        size_t size;
    } sizes[] = {{"0", 0},
                 {"010", 10},
                 {"+4096", 4096},
                 {"0x1B", 27},
                 {"12 bytes", 12},
                 {"4k", 4 * KIB},
                 {" '4 KB'\r\n", 4 * KIB},
                 {"\"8GiB\"", 8 * GIB},
                 {"1.5m", 1536 * KIB},
                 {".5K", 512},
                 {"2T", 2048 * GIB},
                 {"16383P", (size_t)16383 << 50},
                 {"18446744073709551615", SIZE_MAX}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct oa_complaint complaint;
        size_t size = 1;
        if (oa_text_to_size(oa_text_from(sizes[i].text), &size, &complaint) != OA_OK)
            FAIL("%s", complaint.text);
        assert_int_equal(size, sizes[i].size);
    }
}

static void expect_refusal(const char *text, const char *reason)
{
    struct oa_complaint complaint = {""};
    size_t size = 7;
    if (oa_text_to_size(oa_text_from(text), &size, &complaint) != OA_BAD_ARGUMENT || size != 7 ||
        !strstr(complaint.text, reason))
        FAIL("'%s' gave %zu and \"%s\"", text, size, complaint.text);
}

TEST(what_is_no_size_is_refused)
{
    static const char *const texts[] = {"",    "K",    "-1",    "1.000", "1,5M", "1e6",
                                        "4 4", "4KiX", "1.2.3", "0x",    "'4",   "4i"};
    for (size_t i = 0; i < COUNT(texts); i++)
        expect_refusal(texts[i], "is not a size");
}

TEST(sizes_do_not_wrap)
{
    expect_refusal("18446744073709551616", "too large");
    expect_refusal("16384P", "too large");
    expect_refusal("0x10000000000000000", "too large");
    expect_refusal("340282366920938463463374607431768211457", "too large");
    expect_refusal("99999999999999999999999.999999999K", "too large");
}

TEST(splitting_cleans_both_sides)
{
    struct oa_text rest = oa_text_from(" 'Key' = \"VALUE\" "), head;
    assert_true(oa_text_split(&rest, '=', &head));
    assert_true(oa_text_is(head, "key") && oa_text_is(rest, "value"));
    assert_false(oa_text_is(rest, "val") || oa_text_is(rest, "values"));
    assert_false(oa_text_split(&rest, '=', &head));
    assert_true(oa_text_is(head, "value") && rest.length == 0);
    assert_int_equal(oa_text_from(NULL).length, 0);
}

TEST(a_complaint_is_one_printable_line)
{
    struct oa_complaint complaint;
    assert_int_equal(oa_complain(&complaint, OA_BAD_TRAIT, "a\n\033[%0500d", 0), OA_BAD_TRAIT);
    assert_memory_equal(complaint.text, "a??[0", 5);
    assert_int_equal(strlen(complaint.text), sizeof complaint.text - 1);
}
