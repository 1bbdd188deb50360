/* What the library and the command both know of a saved report. */
#ifndef OA_OBSERVE_REPORT_FILE_H
#define OA_OBSERVE_REPORT_FILE_H

#define OA_REPORT_FORMAT "ompalloc-report"
enum { OA_REPORT_VERSION = 1 };

/* See base/output.h. */
#define OA_REPORT_SIGNATURE "{\"format\":\"" OA_REPORT_FORMAT "\""

/* The parts of a name such as job.rank3.pid1234.json. */
#define OA_REPORT_RANK ".rank"
#define OA_REPORT_PROCESS ".pid"
#define OA_REPORT_EXTENSION ".json"

#endif
