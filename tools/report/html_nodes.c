/* The map of allocators on nodes: a bar for each node and device, with a piece for each allocator.
 */
#include <inttypes.h>

#include "html.h"
#include "values.h"
#include "words.h"

/* The last colour stands for all further allocators. */
enum { COLOURS = 8, MOST_BARS = 128 };

/* A bar has a label, a remark, and its bytes by colour under the names "0" to "7". */
static json_t *bar_for(json_t *bars, const char *label)
{
    if (!json_object_get(bars, label) && json_object_size(bars) < MOST_BARS)
        json_object_set_new(bars, label, json_object());
    return json_object_get(bars, label);
}

static json_t *bar_for_node(json_t *bars, int64_t number)
{
    char label[32];
    (void)snprintf(label, sizeof label, "node %" PRId64, number);
    return bar_for(bars, label);
}

static void add_piece(json_t *bar, size_t colour, int64_t bytes)
{
    add_count(bar, (char[]){(char)('0' + colour), '\0'}, bytes);
    add_count(bar, "bytes", bytes);
}

static json_t *make_bars(json_t *report)
{
    json_t *bars = json_object(), *allocators = list_of(report, "allocators");
    EACH (node, list_of(report, "nodes"))
        json_object_set_new(bar_for_node(bars, count_of(node, "number")), "remark",
                            json_sprintf("%s, %s", text_of(node, "kind"),
                                         size_in_words(count_of(node, "size_bytes")).text));
    for (size_t i = 0; i < json_array_size(allocators); i++) {
        json_t *allocator = json_array_get(allocators, i);
        size_t colour = oa_min(i, COLOURS - 1);
        EACH (share, list_of(allocator, "nodes"))
            add_piece(bar_for_node(bars, count_of(share, "node")), colour,
                      count_of(share, "bytes"));
        if (count_of(allocator, "device_bytes") > 0)
            add_piece(bar_for(bars, text_of(allocator, "space")), colour,
                      count_of(allocator, "device_bytes"));
    }
    for (size_t i = 0; i < json_array_size(allocators); i++) {
        int64_t untouched = count_of(json_array_get(allocators, i), "untouched_bytes");
        if (untouched > 0)
            add_piece(bar_for(bars, "untouched"), oa_min(i, COLOURS - 1), untouched);
    }
    return bars;
}

static const char *name_of_colour(json_t *allocators, size_t colour)
{
    return colour == COLOURS - 1 && json_array_size(allocators) > COLOURS
               ? "all others"
               : text_of(json_array_get(allocators, colour), "name");
}

void write_node_map(FILE *out, json_t *report)
{
    json_t *bars = make_bars(report), *allocators = list_of(report, "allocators"), *bar;
    const char *label;
    int64_t longest = 1;
    json_object_foreach(bars, label, bar)
    {
        longest = larger(longest, count_of(bar, "bytes"));
    }
    markup(out,
           "<section id=\"nodes\"><h2>Allocators on nodes</h2><p class=\"remark\">Where each "
           "allocator's bytes lay at its own peak%s.</p><div class=\"card\"><div class=\"map\">\n",
           json_array_size(list_of(report, "processes")) > 1 ? ", summed over all processes" : "");
    json_object_foreach(bars, label, bar)
    {
        markup(out, "<div><b>%s</b> <span class=\"remark\">%s</span></div><div class=\"bar\">",
               label, text_of(bar, "remark"));
        for (size_t colour = 0; colour < COLOURS; colour++) {
            int64_t bytes = count_of(bar, (char[]){(char)('0' + colour), '\0'});
            if (bytes > 0)
                markup(out, "<i class=\"c%d\" style=\"width:%f%%\" title=\"%s: %s\"></i>",
                       (int)colour, 100 * (double)bytes / (double)longest,
                       name_of_colour(allocators, colour), size_in_words(bytes).text);
        }
        markup(out, "</div><div class=\"figure\">%s</div>\n",
               count_of(bar, "bytes") > 0 ? size_in_words(count_of(bar, "bytes")).text : "-");
    }
    markup(out, "</div><ul class=\"legend\">");
    for (size_t colour = 0; colour < oa_min(json_array_size(allocators), COLOURS); colour++)
        markup(out, "<li><i class=\"c%d\"></i>%s</li>", (int)colour,
               name_of_colour(allocators, colour));
    markup(out, "</ul></div></section>\n");
    json_decref(bars);
}
