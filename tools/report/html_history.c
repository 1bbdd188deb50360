/* Memory over time: a chart for each space. The drawing stretches with the page, and the labels,
 * which must not, lie around it as HTML. */
#include "html.h"
#include "tables.h"
#include "values.h"
#include "words.h"

enum { MOST_CHARTS = 32, STEPS = 4 };

static int64_t moment_of(json_t *space, size_t index)
{
    json_t *history = json_object_get(space, "history");
    return json_integer_value(json_array_get(list_of(history, "bytes"), index));
}

/* The least of 1, 1.5, 2, 3, 4, 6, 8... times four that leaves room above BYTES. */
static int64_t top_for(int64_t bytes)
{
    int64_t top = 2 * STEPS;
    while (top - top / 16 < bytes && top < INT64_MAX / 2)
        top = oa_is_power_of_two((size_t)top) ? top + top / 2 : top / 3 * 4;
    return top;
}

/* From the top of the chart, in hundredths of its height. */
static double depth_of(int64_t bytes, int64_t top)
{
    return 100 - 100 * (double)smaller(bytes, top) / (double)top;
}

static void write_steps(FILE *out, json_t *space, size_t count, int64_t top)
{
    markup(out, "M0 %f", depth_of(moment_of(space, 0), top));
    for (size_t i = 0; i < count; i++)
        markup(out, "V%fH%f", depth_of(moment_of(space, i), top),
               100 * (double)(i + 1) / (double)count);
}

static void write_caption(FILE *out, json_t *space, int64_t peak)
{
    markup(out, "<figcaption><h3>%s</h3><span>peak %s", text_of(space, "name"),
           size_in_words(peak).text);
    if (has_text(space, "nodes"))
        markup(out, " &middot; node%s %s, %s", strpbrk(text_of(space, "nodes"), ",-") ? "s" : "",
               text_of(space, "nodes"), size_in_words(count_of(space, "size_bytes")).text);
    markup(out, "</span></figcaption>\n");
}

/* All charts span DURATION, so that they can be compared. */
static void write_history(FILE *out, json_t *space, int64_t duration)
{
    int64_t interval = count_of(json_object_get(space, "history"), "interval_ms"), peak = 0;
    size_t count = (size_t)smaller(duration / interval, MOST_MOMENTS - 1) + 1;
    for (size_t i = 0; i < MOST_MOMENTS; i++)
        peak = larger(peak, moment_of(space, i));
    int64_t limit = count_of(space, "limit_bytes");
    bool shows_limit = has_count(space, "limit_bytes") && limit / 8 <= peak;
    int64_t top = top_for(shows_limit ? larger(peak, limit) : peak);

    markup(out, "<figure class=\"card history\">");
    write_caption(out, space, peak);
    markup(out, "<div class=\"plot\">");
    for (int step = 0; step <= STEPS; step++)
        markup(out, "<div class=\"rule\" style=\"top:%d%%\"><span>%s</span></div>",
               100 - 100 * step / STEPS, step > 0 ? size_in_words(top / STEPS * step).text : "0");
    markup(out,
           "\n<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" role=\"img\" "
           "aria-label=\"live bytes in %s over time\"><path class=\"area\" d=\"",
           text_of(space, "name"));
    write_steps(out, space, count, top);
    markup(out, "V100H0Z\"/><path class=\"edge\" d=\"");
    write_steps(out, space, count, top);
    markup(out, "\"/></svg>\n");
    if (shows_limit)
        markup(out, "<div class=\"limit\" style=\"top:%f%%\"><span>limit %s</span></div>",
               depth_of(limit, top), size_in_words(limit).text);
    int64_t end = (int64_t)count * interval;
    markup(
        out,
        "</div><div class=\"times\"><span>0</span><span>%s</span><span>%s</span></div></figure>\n",
        end > 1 ? time_in_words(end / 2).text : "", time_in_words(end).text);
}

void write_histories(FILE *out, json_t *report)
{
    json_t *spaces = list_of(report, "spaces");
    int64_t duration = duration_of(report);
    markup(out,
           "<section id=\"history\"><h2>Memory over time</h2>"
           "<p class=\"remark\">The most that was live in each memory space, moment by moment.</p>"
           "<div class=\"charts\">\n");
    for (size_t i = 0; i < oa_min(json_array_size(spaces), MOST_CHARTS); i++)
        write_history(out, json_array_get(spaces, i), duration);
    markup(out, "</div></section>\n");
}
