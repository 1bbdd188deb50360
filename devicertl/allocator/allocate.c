/* A predefined allocator's block is just what a pool gives. A user's allocator, or an alignment
 * beyond the pool's, puts a label before the block. Such a block never starts where one of a pool
 * does, and that tells the two apart. */
#include "allocator/allocate.h"

#include "allocator/budget.h"
#include "base/message.h"
#include "base/numbers.h"
#include "memory/pool.h"
#include "memory/team_pool.h"
#include "team/place.h"

enum { LONGEST_CHAIN = 1 << 20 };

struct label {
    oa_allocator handle;
    oa_word *budget; /* NULL if it has no pool_size */
    uint64_t size;
    uint32_t offset; /* of the block in what the pool gave */
    uint32_t seal;
};

struct request {
    size_t alignment, size;
    struct label *replaced; /* the block that a reallocation will free, if it has a label */
};

static uint32_t seal_for(const void *block)
{
    return (uint32_t)((uintptr_t)block * UINT64_C(0x9e3779b97f4a7c15) >> 32) | 1;
}

static bool is_in_a_pool(const void *address)
{
    return oa_pool_covers(address) || oa_team_pool_covers(address);
}

static struct label *label_of(void *block)
{
    struct label *label = (struct label *)((uintptr_t)block - sizeof *label);
    if ((uintptr_t)block % OA_LEAST_ALIGNMENT || !is_in_a_pool(label) || !is_in_a_pool(block))
        return NULL;
    return label->seal == seal_for(block) ? label : NULL;
}

static inline OA_INLINE void *carve(const struct request *request, bool in_team_pool,
                                    oa_allocator handle, oa_word *budget)
{
    size_t alignment = request->alignment, size = request->size;
    if (handle < OA_FIRST_USER_INDEX &&
        alignment <= (in_team_pool ? OA_TEAM_POOL_ALIGNMENT : OA_POOL_MOST_ALIGNMENT))
        return in_team_pool ? oa_team_pool_allocate(size) : oa_pool_allocate(size, alignment);

    size_t room = size + oa_greater(alignment, sizeof(struct label));
    if (room < size)
        return NULL;
    char *start = in_team_pool ? oa_team_pool_allocate(room)
                               : oa_pool_allocate(room, oa_lesser(alignment, sizeof(struct label)));
    if (!start)
        return NULL;
    uint32_t offset =
        oa_align_up((uintptr_t)start + sizeof(struct label), alignment) - (uintptr_t)start;
    ((struct label *)(start + offset))[-1] =
        (struct label){handle, budget, size, offset, seal_for(start + offset)};
    return start + offset;
}

/* A block that stays in its pool needs room there only for what it grows by. */
static inline OA_INLINE void *serve(const struct request *request, oa_allocator handle,
                                    const struct oa_policy *policy)
{
    oa_word *budget = NULL;
    size_t credit = 0;
    if (policy->pool_size > 0) {
        if (!(budget = oa_budget_of(handle, policy)))
            return NULL;
        if (request->replaced && request->replaced->budget == budget &&
            request->replaced->handle == handle)
            credit = oa_lesser(request->replaced->size, request->size);
        if (!oa_device_budget_charge(budget, request->size - credit, policy->pool_size))
            return NULL;
    }
    void *block = policy->uses_team_pool ? carve(request, true, handle, budget) : NULL;
    if (!block && policy->uses_global_pool)
        block = carve(request, false, handle, budget);
    if (!block && budget)
        oa_device_budget_refund(handle, budget, request->size - credit);
    if (block && credit > 0)
        request->replaced->size -= credit;
    return block;
}

static OA_OUTLINE void *follow_chain(struct request request, oa_allocator handle)
{
    struct oa_policy policy;
    /* A kernel's handle is an address, which a later allocator may get: hence the bound. */
    for (int i = 0; i < LONGEST_CHAIN && oa_policy_of(handle, &policy); i++) {
        request.alignment = oa_greater(request.alignment, policy.alignment);
        void *block = serve(&request, handle, &policy);
        if (block || policy.fallback == OA_FALLBACK_NULL)
            return block;
        if (policy.fallback == OA_FALLBACK_ABORT)
            oa_stop("allocator %#lx has no room for %lu bytes, and its fallback is abort_fb",
                    handle, request.size);
        handle = policy.fallback == OA_FALLBACK_ALLOCATOR ? policy.fallback_allocator
                                                          : OA_DEFAULT_HANDLE;
    }
    OA_WARN_ONCE("%#lx is not an allocator: it was destroyed, or never made", handle, 0);
    return NULL;
}

/* Always inlined, so that a kernel whose handles are constants has only the pool that they use. */
static inline OA_INLINE void *allocate(struct request request, oa_allocator handle)
{
    if (oa_count_bits(request.alignment) != 1 || request.alignment > OA_MAX_ALIGNMENT) {
        OA_WARN_ONCE("the alignment %lu is not a power of two up to 1 GiB", request.alignment, 0);
        return NULL;
    }
    if (request.size == 0)
        return NULL;
    request.alignment = oa_greater(request.alignment, OA_LEAST_ALIGNMENT);
    if (handle == OA_NULL_HANDLE)
        handle = oa_controls()->allocator;
    if (handle <= OA_HIGH_BW_HANDLE)
        return carve(&request, false, handle, NULL);
    if (handle <= OA_THREAD_HANDLE) {
        void *block = carve(&request, true, handle, NULL);
        return block ? block : carve(&request, false, OA_DEFAULT_HANDLE, NULL);
    }
    return follow_chain(request, handle);
}

OA_INLINE void *oa_kernel_allocate(size_t alignment, size_t size, oa_allocator handle)
{
    return allocate((struct request){alignment, size, NULL}, handle);
}

/* Every block is aligned to 16 bytes and has room for a multiple of that. */
typedef uint64_t piece __attribute__((vector_size(OA_LEAST_ALIGNMENT), may_alias));

static size_t pieces_in(size_t size)
{
    return oa_align_up(size, sizeof(piece)) / sizeof(piece);
}

OA_INLINE void *oa_kernel_allocate_zeroed(size_t alignment, size_t count, size_t size,
                                          oa_allocator handle)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        OA_WARN_ONCE("%lu elements of %lu bytes are more than a size can hold", count, size);
        return NULL;
    }
    piece *block = oa_kernel_allocate(alignment, total, handle);
    for (size_t i = 0; block && i < pieces_in(total); i++)
        block[i] = (piece){0};
    return block;
}

static void refuse_block(const void *block)
{
    OA_WARN_ONCE("%#lx is not a live block of this kernel: it was freed already, or never "
                 "allocated. Nothing has changed",
                 (uintptr_t)block, 0);
}

static size_t size_in_pool(const void *block)
{
    return oa_pool_covers(block)        ? oa_pool_size_of(block)
           : oa_team_pool_covers(block) ? oa_team_pool_size_of(block)
                                        : 0;
}

OA_INLINE void *oa_kernel_reallocate(void *block, size_t size, oa_allocator handle)
{
    size_t old_size = block ? size_in_pool(block) : 0;
    struct label *label = block && old_size == 0 ? label_of(block) : NULL;
    if (label)
        old_size = label->size;
    if (block && old_size == 0) {
        refuse_block(block);
        return NULL;
    }
    if (block && handle == OA_NULL_HANDLE)
        handle =
            label ? label->handle : (oa_pool_covers(block) ? OA_DEFAULT_HANDLE : OA_LOW_LAT_HANDLE);
    piece *copy = allocate((struct request){1, size, label}, handle);
    for (size_t i = 0; copy && i < pieces_in(oa_lesser(size, old_size)); i++)
        copy[i] = ((piece *)block)[i];
    if (copy || size == 0)
        oa_kernel_release(block);
    return copy;
}

static bool free_in_pool(void *start)
{
    return oa_pool_covers(start) ? oa_pool_free(start)
                                 : oa_team_pool_covers(start) && oa_team_pool_free(start);
}

static OA_OUTLINE void release_labelled(void *block)
{
    struct label *label = label_of(block);
    if (!label) {
        refuse_block(block);
        return;
    }
    struct label copy = *label;
    label->seal = 0;
    if (!free_in_pool((char *)block - copy.offset))
        refuse_block(block);
    else if (copy.budget)
        oa_device_budget_refund(copy.handle, copy.budget, copy.size);
}

void oa_kernel_release(void *block)
{
    if (block && !free_in_pool(block))
        release_labelled(block);
}
