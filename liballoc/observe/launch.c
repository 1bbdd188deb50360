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

static int number_in(const char *variable)
{
    const char *value = getenv(variable);
    char *end;
    long number = value ? strtol(value, &end, 10) : -1;
    return number >= 0 && number <= INT_MAX && end != value && *end == '\0' ? (int)number : -1;
}

/* A batch script has Slurm's variables too, but is no step. */
static int first_number_in(const char *const *variables, size_t count, const char *of_slurm)
{
    for (size_t i = 0; i < count; i++) {
        int number = number_in(variables[i]);
        if (number >= 0)
            return number;
    }
    return of_slurm && getenv("SLURM_STEP_ID") ? number_in(of_slurm) : -1;
}

int oa_launch_rank(void)
{
    return first_number_in(rank_variables, OA_COUNT(rank_variables), "SLURM_PROCID");
}

int oa_launch_size(void)
{
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE",
        "FLUX_JOB_SIZE",        "JSM_NAMESPACE_SIZE",  "MP_PROCS"};
    int size = first_number_in(variables, OA_COUNT(variables), "SLURM_STEP_NUM_TASKS");
    return size > 0 ? size : 0;
}

/* Slurm lists the tasks of all nodes, as in "4(x2),3". */
static int tasks_on_slurm_node(void)
{
    char *at = getenv("SLURM_STEP_TASKS_PER_NODE");
    for (long node = number_in("SLURM_NODEID"); at && node >= 0; at = *at == ',' ? at + 1 : NULL) {
        long tasks = strtol(at, &at, 10);
        node -= strncmp(at, "(x", 2) == 0 ? strtol(at + 2, &at, 10) : 1;
        if (node < 0)
            return tasks > 0 && tasks <= INT_MAX ? (int)tasks : 0;
        at += *at == ')';
    }
    return 0;
}

int oa_launch_local_size(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE",
                                            "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                            "PALS_LOCAL_SIZE", "JSM_NAMESPACE_LOCAL_SIZE"};
    int size = first_number_in(variables, OA_COUNT(variables), NULL);
    if (size > 0)
        return size;
    int hosts = number_in("FLUX_JOB_NNODES");
    return hosts > 0 ? (oa_launch_size() + hosts - 1) / hosts : tasks_on_slurm_node();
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
