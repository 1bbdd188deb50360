/* Records of printf, as a kernel writes them and as a wild store may leave them. */
#include "offload/device/gpu/format.h"

#include <stdlib.h>
#include <string.h>

#include "unit/unit.h"

static uint64_t words[64];
static size_t count;

static void add_string(const char *text)
{
    memcpy(&words[count], text, strlen(text) + 1);
    count += strlen(text) / sizeof *words + 1;
}

/* The record is copied, so that a sanitizer sees a read past its end. */
static char *print_record(void)
{
    char *text;
    size_t size;
    FILE *output = open_memstream(&text, &size);
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): an empty record gets no room
    uint64_t *exact = memcpy(malloc(count * sizeof *words), words, count * sizeof *words);
    oa_format_record(output, exact, count);
    assert_int_equal(fclose(output), 0);
    free(exact);
    count = 0;
    return text;
}

static void expect_text(const char *wanted)
{
    char *text = print_record();
    assert_string_equal(text, wanted);
    free(text);
}

TEST(integers_are_cut_to_their_length)
{
    add_string("%d %hd %hhu %ld %zx %c 100%%");
    for (int i = 0; i < 6; i++)
        words[count++] = 0x1ffffff41;
    expect_text("-191 -191 65 8589934401 1ffffff41 A 100%");
}

TEST(stars_take_items)
{
    add_string("[%*.*f] [%*s] [%p] [%-+--+4d]");
    words[count++] = 7, words[count++] = 2;
    memcpy(&words[count++], &(double){0.5}, sizeof(double));
    words[count++] = (uint32_t)-10;
    add_string("8 letter");
    words[count++] = 0x1000, words[count++] = 3;
    expect_text("[   0.50] [8 letter  ] [0x1000] [+3  ]");
}

TEST(from_what_is_not_understood_on_all_is_text)
{
    static const char *const rests[] = {"%n %d", "%Lf", "%1$d", "%", "%s", "%*d"};
    for (size_t i = 0; i < COUNT(rests); i++) {
        char format[20], wanted[20];
        snprintf(format, sizeof format, "%%d %s", rests[i]);
        snprintf(wanted, sizeof wanted, "1 %s", rests[i]);
        add_string(format);
        words[count++] = 1, words[count++] = UINT64_MAX;
        expect_text(wanted);
    }
}

TEST(a_random_record_gives_bounded_text)
{
    static const char letters[] = "%%%%*.-+ #019hlzdsfpcnL\0\xff";
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        count = 1 + (size_t)rand_r(&seed) % 4;
        for (size_t i = 0; i < count * sizeof *words; i++)
            ((char *)words)[i] = letters[(size_t)rand_r(&seed) % sizeof letters];
        char *text = print_record();
        assert_true(strlen(text) < 8 * MIB);
        free(text);
    }
}
