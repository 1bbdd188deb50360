/* The processes in which kernels run, one for each GPU. device/main.c is their other side. */
#ifndef STAND_IN_PROCESS_H
#define STAND_IN_PROCESS_H

#include "../device/protocol.h"

/* Starts the process if need be, and waits for its answer. What it prints meanwhile goes to the
 * program's own stdout and stderr. */
struct message ask_process(int device, struct message request, const void *following);

void end_processes(void);

#endif
