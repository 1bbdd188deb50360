/* The calling thread's latest failure. It is apart from message.c because libomptarget has its own
 * copy of that file, and must see libompalloc's status. */
#include <stdarg.h>

#include "base/bits.h"
#include "base/message.h"

static OA_THREAD_LOCAL oa_status last_status;

oa_status oa_fail(oa_status status)
{
    last_status = status;
    return status;
}

oa_status oa_refuse(oa_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oa_warn_list(format, arguments);
    va_end(arguments);
    return oa_fail(status);
}

bool oa_is_news(oa_status cause, oa_space space)
{
    /* Relaxed: it guards no data. */
    static _Atomic uint64_t told;
    bool has_own_bit = cause == OA_SPACE_FULL && space <= OA_SPACE_LOW_LAT;
    uint64_t bit = UINT64_C(1) << (has_own_bit ? 32 + space : cause);
    return !(atomic_load_explicit(&told, memory_order_relaxed) & bit) &&
           !(atomic_fetch_or_explicit(&told, bit, memory_order_relaxed) & bit);
}

oa_status oa_last_status(void)
{
    return last_status;
}

const char *oa_status_text(oa_status status)
{
    static const char *const texts[] = {
        [OA_OK] = "success",
        [OA_BAD_ARGUMENT] = "bad argument",
        [OA_BAD_ALLOCATOR] = "not a live allocator",
        [OA_BAD_SPACE] = "not a memory space",
        [OA_BAD_TRAIT] = "bad allocator trait",
        [OA_BAD_POINTER] = "not a live block",
        [OA_OUT_OF_MEMORY] = "out of memory",
        [OA_POOL_FULL] = "the pool is full (pool_size)",
        [OA_LOCK_LIMIT] = "the limit on locked memory is reached (ulimit -l)",
        [OA_SPACE_FULL] = "the memory space is full",
        [OA_BINDING_REFUSED] = "the kernel refuses to bind memory to NUMA nodes",
        [OA_UNAVAILABLE] = "this kind of memory is not available",
        [OA_TOO_MANY] = "too many allocators or memory spaces",
        [OA_DRIVER_ERROR] = "the GPU's driver reports an error",
    };
    return (size_t)status < OA_COUNT(texts) ? texts[status] : "unknown status";
}
