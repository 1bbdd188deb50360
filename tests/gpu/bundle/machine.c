/* Says what GPUs the driver in TEST_GPU_DRIVER has, and whether the bundle can use the first.
 *
 *     machine          fails if the driver is too old, or the GPU is not among those in BUILT_FOR
 *     machine shares   asks only whether kernels can use all of the host's memory
 */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/private.h"

#ifdef ON_CUDA
#include <cuda.h>
#else
#include <hsa/hsa_ext_amd.h>
#endif

#ifndef BUILT_FOR
#define BUILT_FOR "no GPU"
#endif

enum { SKIPPED = 77 };

#define CALL(gpu, name, ...) ((__typeof__(name) *)dlsym((gpu)->library, #name))(__VA_ARGS__)

#ifdef ON_CUDA
static const enum oa_gpu_driver driver = OA_GPU_CUDA;

/* A driver loads the machine code of its own major version, and of earlier ones. */
static bool is_new_enough(const struct oa_gpu *gpu)
{
    int version = 0;
    CALL(gpu, cuDriverGetVersion, &version);
    printf("The driver is of CUDA %d.%d, and the kernels need %d.0 or later.\n", version / 1000,
           version % 1000 / 10, CUDA_VERSION / 1000);
    return version / 1000 >= CUDA_VERSION / 1000;
}

static bool shares_memory(const struct oa_gpu *gpu)
{
    int shares = false;
    CALL(gpu, cuDeviceGetAttribute, &shares, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0);
    return shares;
}

/* Code for sm_80 also runs on sm_86. */
static bool serves(const char *built, const char *own)
{
    long wanted = strtol(built + strlen("sm_"), NULL, 10);
    long given = strtol(own + strlen("sm_"), NULL, 10);
    return wanted / 10 == given / 10 && wanted <= given;
}
#else
static const enum oa_gpu_driver driver = OA_GPU_HSA;

/* Only the library's file tells its release. Version 5 of the code objects came with ROCm 5.2,
 * whose library is 1.5. */
static bool is_new_enough(const struct oa_gpu *gpu)
{
    struct link_map *map = NULL;
    char *path = dlinfo(gpu->library, RTLD_DI_LINKMAP, (void *)&map) == 0
                     ? realpath(map->l_name, NULL)
                     : NULL;
    const char *version = path ? strstr(path, ".so.1.") : NULL;
    bool is_new = !version || strtol(version + strlen(".so.1."), NULL, 10) >= 5;
    printf("The runtime is %s, and the kernels need that of ROCm 5.2 or later.\n",
           path ? path : "unknown");
    free(path);
    return is_new;
}

static bool shares_memory(const struct oa_gpu *gpu)
{
    bool shares = false;
    CALL(gpu, hsa_system_get_info, HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, &shares);
    return shares;
}

static bool serves(const char *built, const char *own)
{
    size_t length = strcspn(built, ":");
    return length == strcspn(own, ":") && strncmp(built, own, length) == 0;
}
#endif

static bool has_code_for(const struct oa_gpu *gpu)
{
    char list[] = BUILT_FOR;
    for (char *rest = list, *built; (built = strsep(&rest, " "));)
        if (serves(built, gpu->architecture))
            return true;
    printf("The bundle has code for %s. Make it again with BUNDLE_GPUS=%s.\n", BUILT_FOR,
           gpu->architecture);
    return false;
}

int main(int argc, char **argv)
{
    int count = oa_gpu_count(driver);
    if (count == 0) {
        printf("no GPUs: %s\n", oa_gpu_absence(driver));
        return SKIPPED;
    }
    const struct oa_gpu *first = oa_private_gpu_at(driver, 0);
    if (argc > 1 && strcmp(argv[1], "shares") == 0) {
        if (shares_memory(first))
            return EXIT_SUCCESS;
        puts("the GPU cannot use the host's ordinary memory");
        return SKIPPED;
    }
    for (int i = 0; i < count; i++) {
        const struct oa_gpu *gpu = oa_private_gpu_at(driver, i);
        printf("GPU %d: %s, %s, %zu MiB\n", i, gpu->name, gpu->architecture,
               gpu->memory_bytes >> 20);
    }
    return is_new_enough(first) && has_code_for(first) ? EXIT_SUCCESS : EXIT_FAILURE;
}
