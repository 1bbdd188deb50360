/* The values of the other variables: sizes and counts, lists of nodes, and providers. */
#include <math.h>

#include "allocator/providers.h"
#include "fuzz.h"
#include "machine/nodes.h"

/* What the C library makes of a size that was accepted. It rounds where ompalloc does not. */
static long double estimate(struct oa_text text)
{
    char *copy = strndup(text.start, text.length), *unit;
    REQUIRE(copy);
    /* In hexadecimal, strtold would take a P for an exponent. */
    bool is_hexadecimal = strcasestr(copy, "0x") != NULL;
    long double number = is_hexadecimal ? strtoull(copy, &unit, 16) : strtold(copy, &unit);
    static const char letters[] = "kKmMgGtTpP";
    const char *letter = memchr(letters, unit[strspn(unit, " \t\n\v\f\r'\"")], sizeof letters - 1);
    int shift = letter ? 10 * ((int)(letter - letters) / 2 + 1) : 0;
    free(copy);
    return ldexpl(number, shift);
}

static void read_size(struct oa_text text)
{
    struct oa_complaint complaint = {""};
    size_t size;
    if (oa_text_to_size(text, &size, &complaint) == OA_OK)
        REQUIRE(fabsl(estimate(text) - size) <= 1 + size * 1e-15L);
    else
        require_reason(complaint.text);
}

static void read_nodes(struct oa_text text)
{
    struct oa_nodes nodes, again;
    if (!oa_nodes_from_text(text, &nodes))
        REQUIRE(oa_nodes_count(&nodes) == 0);
    struct oa_nodes_text shown = oa_nodes_show(&nodes);
    if (oa_nodes_count(&nodes) > 0 && strlen(shown.text) + 1 < sizeof shown.text)
        REQUIRE(oa_nodes_from_text(oa_text_from(shown.text), &again) &&
                oa_nodes_equal(&nodes, &again));
}

static void read_provider(const char *string)
{
    enum oa_provider_choice provider;
    struct oa_complaint complaint = {""};
    if (oa_provider_from_text(string, &provider, &complaint) == OA_OK)
        REQUIRE(strcasestr(string, oa_provider_name(provider)));
    else
        require_reason(complaint.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *string = as_string(bytes, size);
    read_size(oa_text_from(string));
    read_nodes(oa_text_from(string));
    read_provider(string);
    free(string);
    return 0;
}
