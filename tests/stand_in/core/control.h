#ifndef STAND_IN_CONTROL_H
#define STAND_IN_CONTROL_H

#include "../stand_in.h"

extern struct stand_in_launch latest_launch;

#endif
