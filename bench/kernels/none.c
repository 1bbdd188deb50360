/* AMD's GPUs have no yardstick, since that would need HIP's compiler. */
#include <stddef.h>

#include "yardstick.h"

runner *start_yardstick(const struct arrays *arrays)
{
    (void)arrays;
    return NULL;
}
