#include "info.h"

bool print_json(const struct info *info)
{
    (void)info;
    oa_warn("info: --json needs jansson, and ompalloc was built without it");
    return false;
}
