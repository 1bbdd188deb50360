#include "watching.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocator/overrides.h"
#include "base/output.h"
#include "command.h"
#include "observe/destination.h"
#include "observe/launch.h"
#include "observe/report_file.h"

bool add_override(char **list, const char *value)
{
    char *before = *list;
    bool added = asprintf(list, "%s%s%s", before ? before : "", before ? ";" : "", value) >= 0;
    free(before);
    return added;
}

static bool check_list(const char *command, const char *option, const char *list,
                       oa_status (*read)(struct oa_text, bool, struct oa_complaint *))
{
    struct oa_complaint complaint = {"it needs a value"};
    struct oa_text text = oa_text_from(list);
    if (!list || (text.length > 0 && read(text, false, &complaint) == OA_OK))
        return true;
    oa_warn("%s: %s: %s", command, option, complaint.text);
    return false;
}

int why_unwritable(const char *path, const char *signature)
{
    if (oa_output_is_stream(path))
        return access(path, W_OK) == 0 ? 0 : errno;
    int file = open(path, O_RDWR);
    if (file >= 0) {
        bool is_own = oa_output_is_own(file, signature);
        close(file);
        return is_own ? 0 : EEXIST;
    }
    if (errno != ENOENT || path[strlen(path) - 1] == '/')
        return errno;
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
}

static bool check_report_path(struct oa_text setting)
{
    char given[PATH_MAX], of_rank[PATH_MAX];
    (void)snprintf(given, sizeof given, "%.*s", (int)setting.length, setting.start);
    const char *extension = strrchr(given, '.'), *path = given;
    if (extension && oa_text_is(oa_text_from(extension), ".html")) {
        oa_warn(
            "run: --report writes JSON; 'ompalloc report --html FILE.json' then makes the page");
        return false;
    }
    int error = why_unwritable(path, OA_REPORT_SIGNATURE);
    if ((error == 0 || error == EEXIST) && !oa_output_is_stream(path)) {
        oa_destination_name(of_rank, given, oa_launch_rank());
        path = of_rank;
        error = why_unwritable(path, OA_REPORT_SIGNATURE);
    }
    if (error != 0)
        oa_warn("run: cannot write '%s': %s%s", path, oa_output_error_text(error),
                error == EEXIST ? "; give --report another name" : "");
    return error == 0;
}

static bool check_report(struct oa_text setting)
{
    const char *absence = report_absence();
    if (absence)
        oa_warn("run: %s", absence);
    return !absence && (!oa_destination_is_path(setting) || check_report_path(setting));
}

bool check_watching(const char *command, const struct watching *watching)
{
    struct oa_text check = oa_text_from(watching->check);
    if (check.length > 0 && !oa_text_is(check, "abort")) {
        oa_warn("run: --check takes no value but 'abort', not '%.*s'", OA_TEXT_SHOWN(check));
        return false;
    }
    return check_list(command, "--map", watching->maps, oa_maps_from_text) &&
           check_list(command, "--limit", watching->limits, oa_limits_from_text) &&
           (!watching->report || check_report(oa_text_from(watching->report)));
}

static bool set_if_given(const char *name, const char *value)
{
    return !value || setenv(name, value[0] != '\0' ? value : "1", 1) == 0;
}

/* The path is made absolute, since a script may change its folder before it starts the program. */
static bool set_report(struct oa_text setting)
{
    char run[64], *path = NULL;
    oa_run_name(run, sizeof run);
    bool is_relative = oa_destination_is_path(setting) && setting.start[0] != '/';
    char *folder = is_relative ? getcwd(NULL, 0) : NULL;
    bool done = asprintf(&path, "%s%s%.*s", folder ? folder : "", folder ? "/" : "",
                         (int)setting.length, setting.start) >= 0 &&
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
           (!watching->report || set_report(oa_text_from(watching->report)));
}
