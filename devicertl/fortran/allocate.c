/* ALLOCATE, DEALLOCATE and MOVE_ALLOC, from the kernels' heap. ERRMSG= is left as it is. */
#include "allocator/handles.h"
#include "base/message.h"
#include "base/numbers.h"
#include "fortran/assign.h"
#include "fortran/derived.h"
#include "libc/libc.h"

/* The values of STAT=, as on the host. */
enum { NOT_ALLOCATED = 11, ALREADY_ALLOCATED = 12, NO_ROOM = 19 };

#define OUTCOME bool has_stat, OA_UNUSED const struct oa_array *message, const char *file, int line

static int fail(int stat, bool has_stat, const char *file, int line)
{
    if (!has_stat)
        oa_stop_quoting("%s at %s:%lu",
                        stat == NOT_ALLOCATED       ? "DEALLOCATE of what is not allocated"
                        : stat == ALREADY_ALLOCATED ? "ALLOCATE of what is allocated already"
                                                    : "raise OMPALLOC_DEVICE_HEAP: the kernels' "
                                                      "heap has no room for the ALLOCATE",
                        file ? file : "", line);
    return stat;
}

static int allocate(struct oa_array *array, const struct oa_array *source, OUTCOME)
{
    if (array->base && array->attribute == OA_IS_ALLOCATABLE)
        return fail(ALREADY_ALLOCATED, has_stat, file, line);
    if (!(array->base = malloc(oa_greater(oa_array_lay_out(array), 1))))
        return fail(NO_ROOM, has_stat, file, line);
    if (source)
        oa_array_fill(array, source);
    else
        oa_derived_initialise(oa_array_type(array), array->base, oa_array_count(array));
    return 0;
}

/* Pointers and allocatables have the same calls under two names. */
#define DEFINE_CALLS(kind)                                                                         \
    void _FortranA##kind##SetBounds(struct oa_array *array, int dimension, int64_t lower,          \
                                    int64_t upper)                                                 \
    {                                                                                              \
        if (array->base && array->attribute == OA_IS_ALLOCATABLE)                                  \
            return;                                                                                \
        array->dimensions[dimension].lower = upper < lower ? 1 : lower;                            \
        array->dimensions[dimension].extent = upper < lower ? 0 : upper - lower + 1;               \
    }                                                                                              \
                                                                                                   \
    void _FortranA##kind##ApplyMold(struct oa_array *array, const struct oa_array *mold, int rank) \
    {                                                                                              \
        if (array->base && array->attribute == OA_IS_ALLOCATABLE)                                  \
            return;                                                                                \
        array->element_size = mold->element_size;                                                  \
        for (int i = 0; i < rank && i < mold->rank; i++)                                           \
            array->dimensions[i] = mold->dimensions[i];                                            \
    }                                                                                              \
                                                                                                   \
    int _FortranA##kind##AllocateSource(struct oa_array *array, const struct oa_array *source,     \
                                        OUTCOME)                                                   \
    {                                                                                              \
        return allocate(array, source, has_stat, message, file, line);                             \
    }                                                                                              \
                                                                                                   \
    int _FortranA##kind##Deallocate(struct oa_array *array, OUTCOME)                               \
    {                                                                                              \
        if (!array->base)                                                                          \
            return fail(NOT_ALLOCATED, has_stat, file, line);                                      \
        oa_array_free(array);                                                                      \
        return 0;                                                                                  \
    }

DEFINE_CALLS(Allocatable)
DEFINE_CALLS(Pointer)

int _FortranAAllocatableAllocate(struct oa_array *array, OA_UNUSED int64_t *stream, OUTCOME,
                                 OA_UNUSED void *copier)
{
    return allocate(array, NULL, has_stat, message, file, line);
}

int _FortranAPointerAllocate(struct oa_array *array, OUTCOME, OA_UNUSED void *copier)
{
    return allocate(array, NULL, has_stat, message, file, line);
}

void _FortranAAllocatableInitCharacterForAllocate(struct oa_array *array, int64_t length, int kind,
                                                  OA_UNUSED int rank, OA_UNUSED int corank)
{
    if (!array->base)
        array->element_size = length > 0 ? length * kind : 0;
}

int _FortranAMoveAlloc(struct oa_array *to, struct oa_array *from, OA_UNUSED const void *type,
                       OA_UNUSED bool has_stat, OA_UNUSED const void *message, OA_SOURCE)
{
    if (to->base)
        oa_array_free(to);
    __builtin_memcpy(to, from, oa_array_descriptor_size(from));
    from->base = NULL;
    return 0;
}

/* omp_lib passes the arguments of this routine by reference. */
oa_allocator omp_init_allocator_(const oa_space *space, const int *trait_count,
                                 const struct oa_trait *traits)
{
    return oa_device_handle_create(*space, *trait_count, traits);
}
