/* What the command does when the library runs it, at the end of a run or upon a mistake. */
#ifndef OA_TOOLS_REPORT_DELIVERY_H
#define OA_TOOLS_REPORT_DELIVERY_H

#include <stdbool.h>

/* Tables in the terminal show this many rows. */
enum { USUAL_ROWS = 12 };

/* FILE is the descriptor of a snapshot. */
bool deliver_snapshot(int file);

#endif
