/* Getting the snapshot to the user: when a report is due, which file it goes to, and running the
 * ompalloc command on it. */
#ifndef OA_OBSERVE_PUBLISH_H
#define OA_OBSERVE_PUBLISH_H

#include "base/text.h"

/* Asks for a report at the end of the run. SETTING is the value of OMPALLOC_REPORT. The snapshot is
 * open. */
void oa_publish_request(struct oa_text setting);

bool oa_publish_is_requested(void);

/* From the library's constructor, if the snapshot is open: what is unsafe from inside malloc. */
void oa_publish_prepare(void);

/* The process has used an allocator, and so will have a report. Shells and launchers never do. */
void oa_publish_begin(void);

/* The run ends, by SIGNAL unless that is zero. Safe in a signal handler, and at most once. */
void oa_publish_report(int signal);

/* The same, as the process calls _exit. A forked child does so to leave without a trace, and gets
 * no report. */
void oa_publish_abruptly(void);

/* Gives a report while the run goes on. Safe in a signal handler. False if it must be asked again,
 * since the thread is inside ompalloc or another is at it. */
bool oa_publish_so_far(void);

/* Tells of one of the snapshot's problems. False if the command could not. */
bool oa_publish_problem(int index);

void oa_publish_after_fork(void);

#endif
