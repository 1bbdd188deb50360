#include "leftovers.h"

#include <regex.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "observe/launch.h"
#include "observe/report_file.h"
#include "saved.h"
#include "values.h"
#include "words.h"

/* Where a file comes from. One that cannot be read has no start, and stays for the merger to name.
 */
struct origin {
    json_t *run, *job;
    int64_t start, end; /* of the run, in nanoseconds */
    bool is_rank;
};

/* Gives the value of --report that leads to PATH, less its extension. The caller frees it. */
static char *stem_of(const char *path, const regex_t *ending, bool *is_rank)
{
    regmatch_t parts[2] = {0};
    if (regexec(ending, path, OA_COUNT(parts), parts, 0) != 0)
        parts[0].rm_so = (regoff_t)strlen(path), parts[1].rm_so = -1;
    *is_rank = parts[1].rm_so >= 0;
    char *stem = allocate_or_exit((size_t)parts[0].rm_so + 1);
    *(char *)mempcpy(stem, path, (size_t)parts[0].rm_so) = '\0';
    return stem;
}

static void read_origin(const char *path, struct origin *origin)
{
    struct stat facts;
    struct oa_complaint unused;
    /* A pipe can be read only once. */
    if (strcmp(path, "-") == 0 || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return;
    json_t *report = load_saved_file(path, &unused);
    int64_t length = count_of(json_array_get(list_of(report, "processes"), 0), "milliseconds");
    origin->run = json_string(text_of(report, "run"));
    origin->job = json_string(text_of(report, "job"));
    origin->start = oa_run_start(text_in(origin->run));
    origin->end = sum(origin->start, smaller(larger(length, 0), INT64_MAX / 1000000) * 1000000);
    json_decref(report);
}

/* Runs that overlap in time belong together, whatever their launcher has told them. */
static bool is_left_over(const struct origin *file, const struct origin *latest)
{
    if (file->start == 0 || json_equal(file->run, latest->run) || file->end >= latest->start)
        return false;
    return !file->is_rank || !latest->is_rank || !json_equal(file->job, latest->job);
}

/* FAMILY has the indices of the paths with one stem. Those that are left over become NULL. */
static void drop_from_family(char **paths, struct origin *origins, json_t *family)
{
    const struct origin *latest = NULL;
    EACH (member, family) {
        json_int_t i = json_integer_value(member);
        read_origin(paths[i], &origins[i]);
        if (!latest || origins[i].start > latest->start)
            latest = &origins[i];
    }
    if (!latest)
        return;
    const char *first = NULL;
    int64_t count = 0;
    EACH (member, family) {
        json_int_t i = json_integer_value(member);
        if (!is_left_over(&origins[i], latest))
            continue;
        first = count++ == 0 ? paths[i] : first;
        paths[i] = NULL;
    }
    if (count > 0)
        oa_warn("report: leaving out %s of an earlier job than that of '%s': '%s'%s",
                plural(count, "file").text, paths[latest - origins], first,
                count > 1 ? ", ..." : "");
}

/* Gives an object with a list of indices for each stem. */
static json_t *find_families(char **paths, struct origin *origins, int count)
{
    json_t *families = json_object();
    regex_t ending;
    if (regcomp(&ending,
                "(\\" OA_REPORT_RANK "[0-9]+)?(\\" OA_REPORT_PROCESS
                "[0-9-]+)?(\\" OA_REPORT_EXTENSION ")?$",
                REG_EXTENDED) != 0)
        abort();
    for (int i = 0; i < count; i++) {
        char *stem = stem_of(paths[i], &ending, &origins[i].is_rank);
        if (!list_of(families, stem))
            json_object_set_new_nocheck(families, stem, json_array());
        json_array_append_new(list_of(families, stem), json_integer(i));
        free(stem);
    }
    regfree(&ending);
    return families;
}

int drop_leftovers(char **paths, int count)
{
    size_t size = (size_t)count * sizeof(struct origin);
    struct origin *origins = memset(allocate_or_exit(size), 0, size);
    json_t *families = find_families(paths, origins, count), *family;
    const char *stem;
    json_object_foreach(families, stem, family)
    {
        if (json_array_size(family) > 1)
            drop_from_family(paths, origins, family);
    }
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (paths[i])
            paths[kept++] = paths[i];
        json_decref(origins[i].run);
        json_decref(origins[i].job);
    }
    json_decref(families);
    free(origins);
    return kept;
}
