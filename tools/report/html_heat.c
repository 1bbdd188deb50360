/* Size against heat: a dot for each site and static array, in the colour of the memory that it has
 * or is planned for. Both scales are logarithmic. */
#include <math.h>

#include "heads.h"
#include "html.h"
#include "observe/snapshot.h"
#include "values.h"

/* The lowest row is for what has less than a thousandth of the accesses. */
enum { MOST_DOTS = 400, MOST_LABELS = 8, COLOURS = 8, DECADES = 3, FLOOR = 88, SIZE_STEPS = 4 };

struct chart {
    json_t *report, *colours; /* the names of the memories, in the order of their colours */
    int64_t accesses;
    int first_power, powers; /* of two, along the bottom */
    size_t labels;
    double label_places[MOST_LABELS][2];
};

static int64_t by_heat(json_t *site)
{
    return count_of(site, "accesses");
}

static const char *memory_of(json_t *report, json_t *site)
{
    json_t *allocator = row_named(list_of(report, "allocators"), text_of(site, "served"));
    return has_text(site, "planned") ? text_of(site, "planned")
           : allocator               ? text_of(allocator, "space")
                                     : "default";
}

/* Default memory has the last colour, which is grey. */
static int colour_of(struct chart *chart, const char *memory)
{
    if (strcmp(memory, "default") == 0)
        return COLOURS - 1;
    size_t colour = 0;
    while (colour < json_array_size(chart->colours) &&
           strcmp(text_in(json_array_get(chart->colours, colour)), memory) != 0)
        colour++;
    if (colour == json_array_size(chart->colours) && colour < COLOURS - 1)
        json_array_append_new(chart->colours, json_string(memory));
    return (int)oa_min(colour, COLOURS - 1);
}

static bool take_room_for_label(struct chart *chart, double left, double top)
{
    for (size_t i = 0; i < chart->labels; i++)
        if (fabs(chart->label_places[i][0] - left) < 45 &&
            fabs(chart->label_places[i][1] - top) < 5)
            return false;
    if (chart->labels == MOST_LABELS)
        return false;
    chart->label_places[chart->labels][0] = left;
    chart->label_places[chart->labels++][1] = top;
    return true;
}

static void write_dot(FILE *out, struct chart *chart, json_t *site)
{
    double decades = -log10((double)by_heat(site) / (double)chart->accesses);
    double top = decades <= DECADES ? FLOOR * decades / DECADES : 100;
    double left = 100 * (log2((double)size_of_site(site)) - chart->first_power) / chart->powers;
    const char *memory = memory_of(chart->report, site);
    markup(out,
           "<i class=\"c%d\" style=\"left:%f%%;top:%f%%\" title=\"%s: %s, %s of the accesses, "
           "%s\"></i>\n",
           colour_of(chart, memory), left, top, name_of_site(site).text,
           size_in_words(size_of_site(site)).text,
           share_in_words(by_heat(site), chart->accesses).text, memory);
    if (decades <= DECADES && take_room_for_label(chart, left, top))
        markup(out, "<b class=\"%s\" style=\"left:%f%%;top:%f%%\">%s</b>",
               left > 50 ? "left" : "right", left, top, name_of_site(site).text);
}

static void write_chart(FILE *out, struct chart *chart, json_t *dots)
{
    static const char *const rules[DECADES + 1] = {"100%", "10%", "1%", "0.1%"};
    markup(
        out,
        "<section id=\"heat\"><h2>Size against heat</h2><p class=\"remark\">Each dot is a "
        "call site or a static array, with its share of the accesses. What lies high and to "
        "the left gains most from fast memory.</p><div class=\"card\"><div class=\"plot heat\">");
    for (int i = 0; i <= DECADES; i++)
        markup(out, "<div class=\"rule\" style=\"top:%d%%\"><span>%s</span></div>",
               FLOOR * i / DECADES, rules[i]);
    markup(out, "<div class=\"rule\" style=\"top:100%%\"><span>less</span></div>\n");
    EACH (site, dots)
        write_dot(out, chart, site);
    markup(out, "</div><div class=\"times\">");
    for (int i = 0; i <= SIZE_STEPS; i++)
        markup(out, "<span>%s</span>",
               size_in_words(INT64_C(1)
                             << smaller(chart->first_power + chart->powers / SIZE_STEPS * i, 62))
                   .text);
    markup(out, "</div><ul class=\"legend\">");
    for (size_t i = 0; i < json_array_size(chart->colours); i++)
        markup(out, "<li><i class=\"c%d\"></i>%s</li>", (int)i,
               text_in(json_array_get(chart->colours, i)));
    markup(out, "<li><i class=\"c%d\"></i>default</li></ul></div></section>\n", COLOURS - 1);
}

void write_heat(FILE *out, json_t *report)
{
    struct chart chart = {report, json_array(), accesses_of(report), .first_power = 63};
    json_t *all = sites_and_arrays(report), *dots = json_array();
    int last_power = 0;
    sort_down(all, size_of_site);
    EACH (site, all) {
        if (size_of_site(site) < (int64_t)OA_LEAST_ARRAY || json_array_size(dots) == MOST_DOTS)
            break;
        json_array_append(dots, site);
        chart.first_power = (int)oa_log2((size_t)size_of_site(site) - 1);
        last_power = (int)larger(last_power, oa_log2((size_t)size_of_site(site)) + 1);
    }
    sort_down(dots, by_heat);
    chart.powers = (last_power - chart.first_power + SIZE_STEPS - 1) / SIZE_STEPS * SIZE_STEPS;
    if (chart.accesses > 0 && json_array_size(dots) > 0)
        write_chart(out, &chart, dots);
    json_decref(dots);
    json_decref(all);
    json_decref(chart.colours);
}
