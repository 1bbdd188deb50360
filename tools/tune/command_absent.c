#include "../command.h"

#include <stdlib.h>

#include "base/message.h"

int command_tune(int argc, char **argv)
{
    (void)argc, (void)argv;
    oa_warn("tune: this ompalloc was built without jansson or libdw, which tuning needs");
    return EXIT_FAILURE;
}
