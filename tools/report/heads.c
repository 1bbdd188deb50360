#include "heads.h"

#include "values.h"

enum { LEAST_SAMPLES = 20 };

/* Of the function that a frame lies in. NULL if it has no name. The caller releases it. */
static json_t *key_of(json_t *frame)
{
    const char *function = text_of(frame, "function");
    return function[0] == '\0'
               ? NULL
               : json_sprintf("%s\n%s", count_of(frame, "line") > 0 ? text_of(frame, "file") : "",
                              function);
}

/* For each function, the lines in it that lead to a block, and those that call it. */
static json_t *find_functions(json_t *sites)
{
    json_t *functions = json_object();
    EACH (site, sites) {
        json_t *stack = list_of(site, "stack");
        for (size_t i = 0; i < json_array_size(stack); i++) {
            json_t *key = key_of(json_array_get(stack, i)), *caller = json_array_get(stack, i + 1);
            if (key && !list_of(functions, text_in(key)))
                json_object_set_new(functions, text_in(key),
                                    json_pack("{s{} s{}}", "lines", "callers"));
            json_t *function = key ? list_of(functions, text_in(key)) : NULL;
            json_object_set(list_of(function, "lines"), place_of(json_array_get(stack, i)).text,
                            json_true());
            if (caller)
                json_object_set(list_of(function, "callers"), place_of(caller).text, json_true());
            json_decref(key);
        }
    }
    return functions;
}

/* A wrapper allocates at one line, for several callers. One that is named for allocating may have a
 * single caller, or else a few lines. */
static bool is_wrapper(json_t *functions, json_t *frame)
{
    enum { FEW_LINES = 3 };
    json_t *key = key_of(frame), *function = key ? list_of(functions, text_in(key)) : NULL;
    json_decref(key);
    size_t lines = json_object_size(list_of(function, "lines")),
           callers = json_object_size(list_of(function, "callers"));
    const char *name = text_of(frame, "function");
    bool is_named_so = strcasestr(name, "alloc") || strstr(name, "operator new");
    return lines == 1 ? callers > 1 || is_named_so
                      : is_named_so && lines <= FEW_LINES && callers > lines;
}

void mark_heads(json_t *sites)
{
    json_t *functions = find_functions(sites);
    EACH (site, sites) {
        json_t *stack = list_of(site, "stack");
        size_t head = 0, in_region = (size_t)count_of(site, "region_frames");
        size_t count =
            in_region > 0 ? oa_min(in_region, json_array_size(stack)) : json_array_size(stack);
        while (head + 1 < count && is_wrapper(functions, json_array_get(stack, head)))
            head++;
        set_count(site, "head", (int64_t)head);
    }
    json_decref(functions);
}

json_t *head_of(json_t *site)
{
    return json_array_get(list_of(site, "stack"), (size_t)count_of(site, "head"));
}

struct phrase name_of_site(json_t *site_or_array)
{
    if (list_of(site_or_array, "stack"))
        return place_of(head_of(site_or_array));
    struct phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "static %s", text_of(site_or_array, "name"));
    return phrase;
}

int64_t size_of_site(json_t *site_or_array)
{
    return count_of(site_or_array, list_of(site_or_array, "stack") ? "peak_bytes" : "size_bytes");
}

json_t *sites_and_arrays(json_t *report)
{
    json_t *all = json_copy(list_of(report, "sites"));
    json_array_extend(all, list_of(report, "static_arrays"));
    return all;
}

int64_t accesses_of(json_t *report)
{
    if (total_of(list_of(report, "processes"), "samples") < LEAST_SAMPLES)
        return 0;
    return sum(total_of(list_of(report, "sites"), "accesses"),
               total_of(list_of(report, "static_arrays"), "accesses"));
}
