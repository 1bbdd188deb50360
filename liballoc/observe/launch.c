#include "observe/launch.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/bits.h"

/* MPI's own come first: where mpirun starts its daemons through a batch system, that numbers the
 * daemons. Flux comes before the systems that it may itself have been started by. */
static const char *const rank_variables[] = {
    "OMPI_COMM_WORLD_RANK", /* Open MPI, Spectrum MPI */
    "MV2_COMM_WORLD_RANK",  /* MVAPICH's mpirun_rsh */
    "PMI_RANK",             /* MPICH's and Intel's Hydra, and others that speak PMI */
    "PMIX_RANK",
    "PMI_ID", /* Hydra with -pmi-port */
    "FLUX_TASK_RANK",
    "PALS_RANKID",        /* HPE Cray's mpiexec */
    "ALPS_APP_PE",        /* Cray's aprun */
    "JSM_NAMESPACE_RANK", /* IBM's jsrun */
    "MP_CHILD",           /* IBM's poe */
};

static const char *const job_variables[] = {
    "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE",      "PMI_JOBID",
    "PMIX_NAMESPACE",       "FLUX_JOB_ID",         "FLUX_JOB_SIZE", "PALS_APID",
    "ALPS_APP_ID",          "JSM_NAMESPACE_SIZE",  "MP_PROCS",      "SLURM_JOB_ID",
    "SLURM_STEP_ID",        "SLURM_NTASKS",        "PBS_JOBID",     "LSB_JOBID"};

void oa_run_name(char *name, size_t size)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    (void)snprintf(name, size, "%d-%lld%09ld", (int)getpid(), (long long)time.tv_sec, time.tv_nsec);
}

int64_t oa_run_start(const char *name)
{
    const char *dash = strchr(name, '-');
    int64_t start = dash ? strtoll(dash + 1, NULL, 10) : 0;
    return start > 0 ? start : 0;
}

static int rank_in(const char *variable)
{
    const char *value = getenv(variable);
    char *end;
    long rank = value ? strtol(value, &end, 10) : -1;
    return rank >= 0 && rank <= INT_MAX && end != value && *end == '\0' ? (int)rank : -1;
}

int oa_launch_rank(void)
{
    for (size_t i = 0; i < OA_COUNT(rank_variables); i++) {
        int rank = rank_in(rank_variables[i]);
        if (rank >= 0)
            return rank;
    }
    /* A batch script has SLURM_PROCID too, but is no step. */
    return getenv("SLURM_STEP_ID") ? rank_in("SLURM_PROCID") : -1;
}

/* A hash, since the values may be of any length and hold any character. */
void oa_launch_job(char *name, size_t size)
{
    uint64_t hash = 0;
    name[0] = '\0';
    for (size_t i = 0; i < OA_COUNT(job_variables); i++) {
        const char *value = getenv(job_variables[i]);
        if (!value)
            continue;
        for (hash += i + 1; *value != '\0'; value++)
            hash = (hash ^ (unsigned char)*value) * 0x100000001b3;
        (void)snprintf(name, size, "%016" PRIx64, hash);
    }
}
