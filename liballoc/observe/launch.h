/* What tells the processes with one setting for reports apart: the run, the job and the rank.
 *
 * A run is one `ompalloc run` with all its children, which share OMPALLOC_RUN. A job is one start
 * of a launcher such as mpirun, and usually has a run for each rank. */
#ifndef OA_OBSERVE_LAUNCH_H
#define OA_OBSERVE_LAUNCH_H

#include <stddef.h>
#include <stdint.h>

#define OA_RUN_VARIABLE "OMPALLOC_RUN"

/* A value for OMPALLOC_RUN that makes the calling process the first of a new run. */
void oa_run_name(char *name, size_t size);

/* When the run of that name began, in nanoseconds since 1970. Zero if it is no such name. */
int64_t oa_run_start(const char *name);

/* Negative without a launcher. */
int oa_launch_rank(void);

/* How many ranks the job has, and how many of them run on this host. Zero if the launcher does not
 * say. */
int oa_launch_size(void);
int oa_launch_local_size(void);

/* Text that is the same in all ranks of a job, and differs between jobs as far as their launcher
 * tells their ids or sizes. Empty if it tells neither. */
void oa_launch_job(char *name, size_t size);

#endif
