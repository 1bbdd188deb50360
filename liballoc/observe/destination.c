#include "observe/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "observe/snapshot.h"

#define EXTENSION ".json"

/* Leaves room for a rank and a process in the name. */
static char wanted[PATH_MAX - 64];
static bool is_first, is_forked;

void oa_run_name(char *name, size_t size)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    (void)snprintf(name, size, "%d-%lld%09ld", (int)getpid(), (long long)time.tv_sec, time.tv_nsec);
}

bool oa_path_is_stream(const char *path)
{
    struct stat facts;
    return strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode));
}

/* MPI's own come first: where mpirun starts its daemons through Slurm, Slurm numbers those. A batch
 * script has SLURM_PROCID too, but is no step. */
static int find_rank(void)
{
    const char *names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                           getenv("SLURM_STEP_ID") ? "SLURM_PROCID" : NULL};
    for (size_t i = 0; i < OA_COUNT(names) && names[i]; i++) {
        const char *value = getenv(names[i]);
        char *end;
        long rank = value ? strtol(value, &end, 10) : -1;
        if (rank >= 0 && rank <= INT_MAX && end != value && *end == '\0')
            return (int)rank;
    }
    return -1;
}

void oa_destination_set(struct oa_text file)
{
    const char *run = getenv(OA_RUN_VARIABLE);
    if (run && *run && strspn(run, "0123456789-") == strlen(run)) {
        (void)snprintf(oa_snapshot->run, sizeof oa_snapshot->run, "%s", run);
        is_first = strtol(run, NULL, 10) == getpid();
    } else {
        oa_run_name(oa_snapshot->run, sizeof oa_snapshot->run);
    }
    oa_snapshot->rank = find_rank();
    if (file.length == 0)
        return;
    /* The program may change its folder. */
    size_t length = file.start[0] != '/' && getcwd(wanted, sizeof wanted) ? strlen(wanted) : 0;
    if (length + file.length + 2 > sizeof wanted) {
        oa_warn("OMPALLOC_REPORT: the path is too long; the report will go to stderr");
        wanted[0] = '\0';
        return;
    }
    (void)snprintf(wanted + length, sizeof wanted - length, "%s%.*s", length > 0 ? "/" : "",
                   (int)file.length, file.start);
}

void oa_destination_share_run(void)
{
    (void)setenv(OA_RUN_VARIABLE, oa_snapshot->run, 0);
}

static void name_file(bool with_process)
{
    size_t length = strlen(wanted), extension = strlen(EXTENSION);
    if (length > extension && strcmp(wanted + length - extension, EXTENSION) == 0)
        length -= extension;
    char rank[24] = "", process[24] = "";
    if (oa_snapshot->rank >= 0)
        (void)snprintf(rank, sizeof rank, ".rank%d", oa_snapshot->rank);
    if (with_process)
        (void)snprintf(process, sizeof process, ".pid%d", (int)getpid());
    (void)snprintf(oa_snapshot->path, sizeof oa_snapshot->path, "%.*s%s%s%.5s", (int)length, wanted,
                   rank, process, wanted + length);
}

/* Gives zero or an error number; EEXIST if another process of the run has the file. This very
 * process may have claimed it before an exec. */
static int claim_file(void)
{
    char claim[200], found[sizeof claim] = "";
    int length = snprintf(claim, sizeof claim,
                          "{\"format\": \"%s\", \"version\": %d, \"run\": \"%s\", "
                          "\"unfinished\": %d}\n",
                          OA_REPORT_FORMAT, OA_REPORT_VERSION, oa_snapshot->run, (int)getpid());
    int file = open(oa_snapshot->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return errno;
    /* Some cluster file systems have no locks, and then only two claims at one instant can clash.
     */
    (void)flock(file, LOCK_EX);
    int error = 0;
    if (read(file, found, sizeof found - 1) > 0 && strstr(found, oa_snapshot->run) &&
        strcmp(found, claim) != 0)
        error = EEXIST;
    else if (ftruncate(file, 0) != 0 || pwrite(file, claim, (size_t)length, 0) < 0)
        error = errno;
    close(file);
    return error;
}

void oa_destination_claim(void)
{
    (void)snprintf(oa_snapshot->path, sizeof oa_snapshot->path, "%s", wanted);
    if (wanted[0] == '\0' || oa_path_is_stream(wanted))
        return;
    name_file(is_forked);
    int error = claim_file();
    if (error == EEXIST) {
        name_file(true);
        error = claim_file();
    }
    if (error != 0) {
        oa_warn("cannot write '%s': %s; the report will go to stderr", oa_snapshot->path,
                strerrordesc_np(error));
        oa_snapshot->path[0] = '\0';
    }
}

void oa_destination_after_fork(void)
{
    is_forked = true;
    is_first = false;
}

bool oa_destination_is_first(void)
{
    return is_first;
}
