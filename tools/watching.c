#include "watching.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "allocator/overrides.h"
#include "command.h"
#include "observe/destination.h"

bool add_override(char **list, const char *value)
{
    char *before = *list;
    bool added = asprintf(list, "%s%s%s", before ? before : "", before ? ";" : "", value) >= 0;
    free(before);
    return added;
}

static bool check_list(const char *option, const char *list,
                       oa_status (*read)(struct oa_text, bool, struct oa_complaint *))
{
    struct oa_complaint complaint = {"it needs a value"};
    struct oa_text text = oa_text_from(list);
    if (!list || (text.length > 0 && read(text, false, &complaint) == OA_OK))
        return true;
    oa_warn("run: %s: %s", option, complaint.text);
    return false;
}

/* Gives zero or an error number. It is better to hear of one now than after the run. */
static int why_unwritable(const char *path)
{
    char copy[PATH_MAX];
    struct stat facts;
    if (stat(path, &facts) == 0)
        return S_ISDIR(facts.st_mode) ? EISDIR : access(path, W_OK) == 0 ? 0 : errno;
    if (errno != ENOENT || path[strlen(path) - 1] == '/')
        return errno;
    (void)snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
}

static bool check_report(const char *path)
{
    const char *extension = strrchr(path, '.'), *absence = report_absence();
    int error = path[0] != '\0' ? why_unwritable(path) : 0;
    if (absence)
        oa_warn("run: %s", absence);
    else if (extension && oa_text_is(oa_text_from(extension), ".html"))
        oa_warn(
            "run: --report writes JSON; 'ompalloc report --html FILE.json' then makes the page");
    else if (error != 0)
        oa_warn("run: cannot write '%s': %s", path, strerror(error));
    else
        return true;
    return false;
}

bool check_watching(const struct watching *watching)
{
    struct oa_text check = oa_text_from(watching->check);
    if (check.length > 0 && !oa_text_is(check, "abort")) {
        oa_warn("run: --check takes no value but 'abort', not '%.*s'", OA_TEXT_SHOWN(check));
        return false;
    }
    return check_list("--map", watching->maps, oa_maps_from_text) &&
           check_list("--limit", watching->limits, oa_limits_from_text) &&
           (!watching->report || check_report(watching->report));
}

static bool set_if_given(const char *name, const char *value)
{
    return !value || setenv(name, value[0] != '\0' ? value : "1", 1) == 0;
}

/* The path is made absolute, since a script may change its folder before it starts the program. */
static bool set_report(const char *file)
{
    char run[64], *path = NULL;
    oa_run_name(run, sizeof run);
    char *folder = file[0] != '\0' && file[0] != '/' ? getcwd(NULL, 0) : NULL;
    bool done = asprintf(&path, "%s%s%s", folder ? folder : "", folder ? "/" : "", file) >= 0 &&
                set_if_given("OMPALLOC_REPORT", path) && setenv(OA_RUN_VARIABLE, run, 1) == 0;
    free(folder);
    free(path);
    return done;
}

bool set_up_watching(const struct watching *watching)
{
    return set_if_given("OMPALLOC_CHECK", watching->check) &&
           set_if_given("OMPALLOC_MAP", watching->maps) &&
           set_if_given("OMPALLOC_LIMIT", watching->limits) &&
           (!watching->report || set_report(watching->report));
}
