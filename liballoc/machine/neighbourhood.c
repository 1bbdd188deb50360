#include "machine/neighbourhood.h"

#include <stdatomic.h>

#include "machine/system.h"

/* A bit for each plot. Relaxed: a wrong bit only makes a hint miss. */
static _Atomic uint64_t taken[OA_NEIGHBOURHOOD_SIZE / OA_PLOT_SIZE / 64];

uintptr_t oa_neighbourhood_start;

void oa_neighbourhood_init(void)
{
    /* Mappings start near this library and grow downwards. On x86-64 this leaves them 512 GiB. */
    uintptr_t library = (uintptr_t)taken;
    oa_neighbourhood_start = (library - library / 256) / OA_GIB * OA_GIB;
}

/* As many low bits as the range has plots; none unless those are whole and fit in a word. */
static uint64_t run_of(size_t size)
{
    size_t plots = size / OA_PLOT_SIZE;
    return size % OA_PLOT_SIZE == 0 && plots < 64 ? (UINT64_C(1) << plots) - 1 : 0;
}

static uintptr_t claim(uint64_t run)
{
    for (size_t word = 0; word < OA_COUNT(taken) && run != 0; word++) {
        uint64_t bits = atomic_load_explicit(&taken[word], memory_order_relaxed);
        for (int shift = 0; shift <= __builtin_clzl(run) && bits != UINT64_MAX; shift++)
            if ((bits & run << shift) == 0 &&
                atomic_compare_exchange_strong_explicit(&taken[word], &bits, bits | run << shift,
                                                        memory_order_relaxed, memory_order_relaxed))
                return oa_neighbourhood_start + (word * 64 + (size_t)shift) * OA_PLOT_SIZE;
    }
    return 0;
}

static void vacate(uintptr_t base, size_t size)
{
    size_t plot = (base - oa_neighbourhood_start) / OA_PLOT_SIZE;
    if (plot / 64 < OA_COUNT(taken))
        atomic_fetch_and_explicit(&taken[plot / 64], ~(run_of(size) << plot % 64),
                                  memory_order_relaxed);
}

void *oa_neighbourhood_map(size_t size)
{
    /* If something else lies in the plots, they stay taken, and the next region tries others. */
    uintptr_t hint = claim(run_of(size));
    void *base = oa_map_pages_near((void *)hint, size);
    if (!base)
        vacate(hint, size);
    return base;
}

void oa_neighbourhood_unmap(void *base, size_t size)
{
    oa_unmap_pages(base, size);
    vacate((uintptr_t)base, size);
}
