/* Succeeds if omp_alloc is ompalloc's. It names nothing of ompalloc's, so that the linker has no
 * reason of its own to keep the library. */
#include <dlfcn.h>
#include <omp.h>
#include <stddef.h>

int main(void)
{
    size_t (*usable_size)(const void *) =
        (size_t (*)(const void *))dlsym(dlopen(NULL, RTLD_NOW), "oa_usable_size");
    void *block = omp_alloc(100, omp_default_mem_alloc);
    int served = usable_size && usable_size(block) >= 100;
    omp_free(block, omp_default_mem_alloc);
    return !served;
}
