#include <stdlib.h>

#include "../command.h"
#include "base/message.h"

const char *report_absence(void)
{
    return "reports and source lines need jansson, and ompalloc was built without it";
}

int command_report(int argc, char **argv)
{
    (void)argc, (void)argv;
    oa_warn("%s", report_absence());
    return EXIT_FAILURE;
}
