/* Which memory a running kernel may touch. */
#ifndef STAND_IN_REACH_H
#define STAND_IN_REACH_H

#include "store.h"

/* Pages of the store around the address, or none if the GPU would fault there. */
struct span grant_pages(int device, uintptr_t address);

/* The kernel has ended. */
void take_back_pages(void);

uintptr_t latest_refused_address(void);

#endif
