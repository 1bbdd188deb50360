/* Which file a process's report goes to, when MPI ranks and child processes all have one setting.
 *
 * The processes of a run share OMPALLOC_RUN, and each report starts with it. A process claims its
 * file as it begins to allocate, and takes a name of its own if the run has used that one. The
 * claim also finds a path that cannot be written before the hours of the run, not after. */
#ifndef OA_OBSERVE_DESTINATION_H
#define OA_OBSERVE_DESTINATION_H

#include "base/text.h"

#define OA_RUN_VARIABLE "OMPALLOC_RUN"
#define OA_REPORT_FORMAT "ompalloc-report"
enum { OA_REPORT_VERSION = 1 };

/* A value for OMPALLOC_RUN that makes the calling process the first of a new run. */
void oa_run_name(char *name, size_t size);

/* Such as a pipe or /dev/stdout, which all processes write to in turn. */
bool oa_path_is_stream(const char *path);

/* The rest need an open snapshot, and fill in its run, rank and path. Empty text means stderr. */
void oa_destination_set(struct oa_text file);
void oa_destination_share_run(void);
void oa_destination_claim(void);
void oa_destination_after_fork(void);

/* True in the process that `ompalloc run` became. */
bool oa_destination_is_first(void);

#endif
