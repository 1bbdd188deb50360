/* Takes the place of the back end in a build without cuda.h. */
#include "gpu/driver.h"

const struct oa_driver oa_cuda_driver = {0};
