#include "locate.h"

#include "base/message.h"

const char *plan_absence(void)
{
    return "this ompalloc was built without libdw, which plans need";
}

bool complete_plan_table(int file)
{
    (void)file;
    oa_warn("the plan is ignored: %s", plan_absence());
    return false;
}
