/* What a batch system or a container does to a process. */
#ifndef TESTS_JOBS_H
#define TESTS_JOBS_H

/* Enters a cpuset, or changes it. */
void join_cpuset(const char *cpus, const char *nodes);

/* As a batch system does, with the limit on the job and the process in a step below it. The job has
 * no swap. */
void join_job(const char *memory_limit);

void forbid_huge_pages(void);

/* The call fails with ERROR whenever its third argument is THIRD. */
void refuse_system_call_with(int number, unsigned third, int error);

#endif
