/* Where a process's report goes, when MPI ranks and child processes all have one setting. */
#ifndef OA_OBSERVE_DESTINATION_H
#define OA_OBSERVE_DESTINATION_H

#include <limits.h>

#include "base/text.h"

/* In place of a path, which is otherwise absolute: the report is printed on standard output. */
#define OA_PRINT_ON_STDOUT "stdout"

/* False for the words that OMPALLOC_REPORT takes, such as "1", "-" and "stderr". */
bool oa_destination_is_path(struct oa_text setting);

/* The name that the first process of a rank tries. A negative RANK is none. */
void oa_destination_name(char name[static PATH_MAX], const char *path, int rank);

/* The rest need an open snapshot, and fill in its run, job, rank and path. */
void oa_destination_set(struct oa_text setting);
void oa_destination_share_run(void);
void oa_destination_claim(void);
void oa_destination_after_fork(void);

/* True in the process that `ompalloc run` became. */
bool oa_destination_is_first(void);

#endif
