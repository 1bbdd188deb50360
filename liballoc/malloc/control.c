/* glibc's functions that concern the whole heap. */
#include <errno.h>

#include "malloc/next.h"
#include "malloc/slow.h"

OA_PUBLIC int malloc_trim(size_t pad)
{
    int before = errno, has_released = oa_hidden_definitions()->malloc_trim(pad);
    enum oa_admission admission = oa_malloc_enter(OA_CALLER);
    if (admission != OA_CLOSED) {
        oa_trim();
        has_released = true;
    }
    oa_malloc_leave(admission);
    errno = before;
    return has_released;
}

/* Programs turn trimming off to save page faults. The other parameters describe glibc's heap. */
OA_PUBLIC int mallopt(int parameter, int value)
{
    if (parameter == M_TRIM_THRESHOLD && value < 0 && oa_malloc_is_serving())
        oa_private_retain_all();
    return oa_hidden_definitions()->mallopt(parameter, value);
}
