/* Only a link by flang takes this file. It tells the host and abi/invoke.c so. */
#include "abi/invoke.h"
#include "base/services.h"

OA_KEPT OA_HOST_WRITTEN const char oa_flang_marker __asm__(OA_DEVICE_FLANG_SYMBOL) = 1;

bool __ompalloc_device_is_for_flang(void)
{
    return true;
}
