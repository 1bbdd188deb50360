#include "observe/destination.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/output.h"
#include "base/settings.h"
#include "observe/claim.h"
#include "observe/launch.h"
#include "observe/report_file.h"
#include "observe/snapshot.h"

/* Processes on different nodes, or in containers, may have one id. */
enum { MOST_WITH_ONE_ID = 10000 };

/* Leaves room for a rank and a process in the name. */
static char wanted[PATH_MAX - 64];
static bool is_first, is_forked;

bool oa_destination_is_path(struct oa_text setting)
{
    return oa_switch_from_text(setting) == OA_SWITCH_OTHER && !oa_text_is(setting, "-") &&
           !oa_text_is(setting, "stderr") && !oa_text_is(setting, OA_PRINT_ON_STDOUT);
}

static void join_run(void)
{
    const char *run = getenv(OA_RUN_VARIABLE);
    if (run && *run && strspn(run, "0123456789-") == strlen(run)) {
        (void)snprintf(oa_snapshot->run, sizeof oa_snapshot->run, "%s", run);
        is_first = strtol(run, NULL, 10) == getpid();
    } else {
        oa_run_name(oa_snapshot->run, sizeof oa_snapshot->run);
    }
}

void oa_destination_set(struct oa_text setting)
{
    join_run();
    oa_snapshot->rank = oa_launch_rank();
    if (oa_snapshot->rank >= 0)
        oa_launch_job(oa_snapshot->job, sizeof oa_snapshot->job);
    if (oa_text_is(setting, OA_PRINT_ON_STDOUT))
        (void)snprintf(wanted, sizeof wanted, OA_PRINT_ON_STDOUT);
    if (!oa_destination_is_path(setting))
        return;
    /* The program may change its folder. */
    size_t length = setting.start[0] != '/' && getcwd(wanted, sizeof wanted) ? strlen(wanted) : 0;
    if (length + setting.length + 2 > sizeof wanted) {
        oa_warn("OMPALLOC_REPORT: the path is too long; the report will go to stderr");
        wanted[0] = '\0';
        return;
    }
    (void)snprintf(wanted + length, sizeof wanted - length, "%s%.*s", length > 0 ? "/" : "",
                   (int)setting.length, setting.start);
}

void oa_destination_share_run(void)
{
    (void)setenv(OA_RUN_VARIABLE, oa_snapshot->run, 0);
}

/* The choices are job.json, job.pid1234.json, job.pid1234-2.json, and so on. */
static void write_name(char name[static PATH_MAX], const char *path, int rank, int choice)
{
    size_t length = strlen(path), extension = strlen(OA_REPORT_EXTENSION);
    if (length > extension && strcmp(path + length - extension, OA_REPORT_EXTENSION) == 0)
        length -= extension;
    char of_rank[16] = "", of_process[16] = "", of_choice[16] = "";
    if (rank >= 0)
        (void)snprintf(of_rank, sizeof of_rank, OA_REPORT_RANK "%d", rank);
    if (choice >= 1)
        (void)snprintf(of_process, sizeof of_process, OA_REPORT_PROCESS "%d", (int)getpid());
    if (choice >= 2)
        (void)snprintf(of_choice, sizeof of_choice, "-%d", choice);
    (void)snprintf(name, PATH_MAX, "%.*s%s%s%s%.5s", (int)oa_min(length, sizeof wanted), path,
                   of_rank, of_process, of_choice, path + length);
}

void oa_destination_name(char name[static PATH_MAX], const char *path, int rank)
{
    write_name(name, path, rank, 0);
}

void oa_destination_claim(void)
{
    char *path = oa_snapshot->path;
    (void)snprintf(path, PATH_MAX, "%s", wanted);
    if (!oa_destination_is_path(oa_text_from(wanted)) || oa_output_is_stream(wanted))
        return;
    oa_snapshot->process = getpid();
    int error = EBUSY;
    for (int choice = is_forked; (error == EBUSY || error == EEXIST) && choice <= MOST_WITH_ONE_ID;
         choice++) {
        write_name(path, wanted, oa_snapshot->rank, choice);
        error = oa_claim_take(oa_snapshot);
        if (error == EEXIST)
            oa_warn("cannot write '%s': %s; the report will get another name", path,
                    oa_output_error_text(error));
    }
    if (error != 0) {
        oa_warn("cannot write '%s': %s; the report will go to stderr", path,
                oa_output_error_text(error));
        path[0] = '\0';
    }
}

void oa_destination_after_fork(void)
{
    is_forked = true;
    is_first = false;
    oa_claim_after_fork();
}

bool oa_destination_is_first(void)
{
    return is_first;
}
