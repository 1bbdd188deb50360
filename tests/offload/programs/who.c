/* Says which files serve its regions and its allocators. With an argument, it also hands one of
 * its allocators to ompalloc. */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

static const char *file_of(const char *symbol)
{
    Dl_info info;
    return dladdr(dlsym(RTLD_DEFAULT, symbol), &info) ? info.dli_fname : "none";
}

int main(int argc, char **argv)
{
    (void)argv;
    int *device = omp_alloc(sizeof *device, llvm_omp_target_device_mem_alloc), on_device = 0;
#pragma omp target map(from : on_device) is_device_ptr(device)
    on_device = *device = !omp_is_initial_device();
    omp_free(device, llvm_omp_target_device_mem_alloc);
    printf("%s %s\n", file_of("__tgt_target_kernel"), basename(file_of("omp_alloc")));
    if (argc > 1) {
        void *(*allocate)(size_t, omp_allocator_handle_t) = dlsym(RTLD_DEFAULT, "oa_alloc");
        return allocate(8, omp_init_allocator((omp_memspace_handle_t)0, 0, NULL)) != NULL;
    }
    return !on_device || omp_get_num_devices() == 0;
}
