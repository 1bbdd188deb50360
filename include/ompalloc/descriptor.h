/* What host and device code share about allocators: the numbers of handles and spaces, and the
 * descriptor that a handle stands for, which holds no pointers. */
#ifndef OMPALLOC_DESCRIPTOR_H
#define OMPALLOC_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A handle is a generation above an index, 31 bits in all: clang 14 passes the handle of an
 * allocate clause as an int. Predefined handles have generation 0 and the lowest indexes. */
#define OA_HANDLE_INDEX_BITS 20
#define OA_HANDLE_BITS 31
#define OA_FIRST_USER_INDEX 1024

/* The predefined handles of OpenMP, LLVM and GCC. */
#define OA_NULL_HANDLE UINT64_C(0)
#define OA_DEFAULT_HANDLE UINT64_C(1)
#define OA_LARGE_CAP_HANDLE UINT64_C(2)
#define OA_CONST_HANDLE UINT64_C(3)
#define OA_HIGH_BW_HANDLE UINT64_C(4)
#define OA_LOW_LAT_HANDLE UINT64_C(5)
#define OA_CGROUP_HANDLE UINT64_C(6)
#define OA_PTEAM_HANDLE UINT64_C(7)
#define OA_THREAD_HANDLE UINT64_C(8)
#define OA_TARGET_HOST_HANDLE UINT64_C(100)
#define OA_TARGET_SHARED_HANDLE UINT64_C(101)
#define OA_TARGET_DEVICE_HANDLE UINT64_C(102)
#define OA_GNU_PINNED_HANDLE UINT64_C(200)
#define OA_GNU_MANAGED_HANDLE UINT64_C(201)

/* The spaces that ompalloc.h does not name. */
enum {
    OA_SPACE_CGROUP = 5,
    /* LLVM 22's omp.h made 0 the null space and gave the default this number. Both are taken. */
    OA_SPACE_NEW_DEFAULT = 99,
    OA_SPACE_TARGET_HOST = 100,
    OA_SPACE_TARGET_SHARED = 101,
    OA_SPACE_TARGET_DEVICE = 102,
    OA_SPACE_GNU_MANAGED = 200,
    /* Each GPU has a run of spaces from here on, in the order of enum oa_gpu_memory. */
    OA_FIRST_GPU_SPACE = 512,
    OA_SPACES_PER_GPU = 4,
    OA_FIRST_NODE_SPACE = 1024,
};

/* Whether oa_gpu_space gives such numbers. */
static inline bool oa_space_is_of_one_gpu(uint64_t space)
{
    return space >= OA_FIRST_GPU_SPACE && space < OA_FIRST_NODE_SPACE;
}

static inline bool oa_space_is_for_gpus(uint64_t space)
{
    return oa_space_is_of_one_gpu(space) || space == OA_SPACE_GNU_MANAGED ||
           (space >= OA_SPACE_TARGET_HOST && space <= OA_SPACE_TARGET_DEVICE);
}

enum { OA_DEFAULT_ALIGNMENT = 16 };

struct oa_descriptor {
    uint64_t handle;
    uint64_t alignment;
    uint64_t pool_size; /* zero for no pool */
    uint64_t part_size; /* zero to let ompalloc choose */
    uint64_t fallback_allocator;
    uint32_t space;
    uint8_t access, fallback, partition; /* values of enum oa_trait_value */
    uint8_t pinned;
};

_Static_assert(sizeof(struct oa_descriptor) == 48 && _Alignof(struct oa_descriptor) == 8 &&
                   offsetof(struct oa_descriptor, space) == 40 &&
                   offsetof(struct oa_descriptor, pinned) == 47,
               "the descriptor has one layout on every target");

#endif
