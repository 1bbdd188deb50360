#include "kernels.h"

#pragma omp begin declare target
enum { MARKS = 4 };

void *volatile escaped;

static size_t place_of(size_t size, unsigned number)
{
    return (size - 1) * number / (MARKS - 1);
}

static unsigned char byte_for(unsigned owner, size_t place)
{
    return (owner * 2654435761U >> 24) + place;
}

__attribute__((noinline)) void mark(void *block, size_t size, unsigned owner)
{
    for (unsigned i = 0; i < MARKS; i++)
        ((volatile unsigned char *)block)[place_of(size, i)] = byte_for(owner, place_of(size, i));
}

__attribute__((noinline)) bool is_marked(const void *block, size_t size, unsigned owner)
{
    bool holds = true;
    for (unsigned i = 0; i < MARKS; i++)
        holds &= ((const volatile unsigned char *)block)[place_of(size, i)] ==
                 byte_for(owner, place_of(size, i));
    return holds;
}

bool is_in_shared_memory(void *address)
{
#if defined(__NVPTX__)
    return __nvvm_isspacep_shared(address);
#elif defined(__AMDGPU__)
    return __builtin_amdgcn_is_shared((__attribute__((address_space(0))) void *)address);
#else
    return !address;
#endif
}
#pragma omp end declare target

bool heap_is_empty(void)
{
    bool is_empty = false;
#pragma omp target map(from : is_empty)
    {
        void *all = omp_alloc(SMALL_HEAP_BYTES, omp_default_mem_alloc);
        is_empty = all && !omp_alloc(1, omp_default_mem_alloc);
        omp_free(all, omp_default_mem_alloc);
    }
    return is_empty;
}
