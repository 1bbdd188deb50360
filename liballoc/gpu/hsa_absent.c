/* Takes the place of the back end in a build without hsa.h. */
#include "gpu/driver.h"

const struct oa_driver oa_hsa_driver = {0};
