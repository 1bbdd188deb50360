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

/* ---- Figures ---- */

/* glibc has mallinfo2 only from 2.33 on. */
static struct mallinfo2 next_figures(void)
{
    const struct oa_hidden_definitions *next = oa_hidden_definitions();
    if (next->mallinfo2)
        return next->mallinfo2();
    struct mallinfo old = next->mallinfo();
    return (struct mallinfo2){.arena = (unsigned)old.arena,
                              .hblks = (unsigned)old.hblks,
                              .hblkhd = (unsigned)old.hblkhd,
                              .uordblks = (unsigned)old.uordblks,
                              .fordblks = (unsigned)old.fordblks,
                              .keepcost = (unsigned)old.keepcost};
}

/* Slabs stand for glibc's arenas, and large blocks for those that it maps one by one. So the sum of
 * uordblks and hblkhd is what the program has in use, as it is there. */
static struct mallinfo2 figures(const void *caller)
{
    struct mallinfo2 sum = next_figures();
    enum oa_admission admission = oa_malloc_enter(caller);
    struct oa_malloc_usage usage =
        admission == OA_CLOSED ? (struct oa_malloc_usage){0} : oa_private_usage();
    oa_malloc_leave(admission);
    sum.arena += usage.in_slabs + usage.retained;
    sum.uordblks += usage.live_in_slabs;
    sum.fordblks += usage.in_slabs + usage.retained - usage.live_in_slabs;
    sum.keepcost += usage.retained;
    sum.hblks += usage.large_blocks;
    sum.hblkhd += usage.in_large_blocks;
    return sum;
}

OA_PUBLIC struct mallinfo2 mallinfo2(void)
{
    return figures(OA_CALLER);
}

/* The fields wrap round, as glibc's do. */
OA_PUBLIC struct mallinfo mallinfo(void)
{
    struct mallinfo2 all = figures(OA_CALLER);
    return (struct mallinfo){.arena = (int)all.arena,
                             .hblks = (int)all.hblks,
                             .hblkhd = (int)all.hblkhd,
                             .uordblks = (int)all.uordblks,
                             .fordblks = (int)all.fordblks,
                             .keepcost = (int)all.keepcost};
}
