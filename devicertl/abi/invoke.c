#include "abi/invoke.h"

#include "base/message.h"

OA_WEAK bool __ompalloc_device_is_for_flang(void)
{
    return false;
}

/* Its frame is several KiB, which only a region with that many variables should need. */
static OA_OUTLINE void invoke_many(void *function, void **arguments, uint64_t count)
{
    oa_invoke_many(function, arguments, count);
}

/* For NVIDIA, flang compiles each file to machine code by itself, so its kernels call the runtime
 * as it is, and get the registers of the widest call that they could reach. Its regions have one
 * argument at most, so the first test takes the wide calls out of its images. */
OA_OUTLINE void oa_invoke_apart(void *function, void **arguments, uint64_t count)
{
    if (__ompalloc_device_is_for_flang())
        oa_stop("flang has linked a parallel region of C or C++ at -O0; link at -O1 or above", 0,
                0);
    if (count > OA_USUAL_ARGUMENTS)
        invoke_many(function, arguments, count);
    else
        oa_invoke_usual(function, arguments, count);
}
