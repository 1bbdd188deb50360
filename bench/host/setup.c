/* Makes the allocator that a job asks for, and checks that the library does what was asked. */
#include "calls.h"

#include <dlfcn.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

uintptr_t create_allocator(const struct job *job)
{
    /* With no fallback, a request that the traits refuse cannot be timed as if it were served. */
    struct oa_trait traits[5] = {{OA_TRAIT_FALLBACK, OA_FALLBACK_NULL}};
    int count = 1;
    if (job->alignment)
        traits[count++] = (struct oa_trait){OA_TRAIT_ALIGNMENT, job->alignment};
    if (job->nearest)
        traits[count++] = (struct oa_trait){OA_TRAIT_PARTITION, OA_PARTITION_NEAREST};
    if (job->pool_size)
        traits[count++] = (struct oa_trait){OA_TRAIT_POOL_SIZE, job->pool_size};
    if (job->pinned)
        traits[count++] = (struct oa_trait){OA_TRAIT_PINNED, 1};
    uintptr_t handle =
        omp_init_allocator(job->high_bw ? OA_SPACE_HIGH_BW : OA_SPACE_DEFAULT, count, traits);
    if (handle == NULL_ALLOCATOR)
        unavailable("omp_init_allocator refuses these traits");
    return handle;
}

/* Each allocator keeps a block, so that all of them have a heap in use. */
static uintptr_t create_many(struct job *job)
{
    job->handles = map_array(job->allocators, sizeof *job->handles);
    for (size_t index = 0; index < job->allocators; index++) {
        job->handles[index] = create_allocator(job);
        allocate(INTERFACE_OMP, job->handles[index], job->smallest)[0] = 1;
    }
    return job->handles[job->allocators / 2];
}

/* On a machine with one node ompalloc has nothing to place, and its high_bw is default memory. A
 * space of given nodes is bound and follows the thread's CPU anywhere, as high_bw does where there
 * are tiers. */
static uintptr_t placed_allocator(void)
{
    if (!omp_get_submemspace || omp_get_memspace_num_resources(OA_SPACE_HIGH_BW) != 1)
        return HIGH_BW_MEM_ALLOC;
    return omp_init_allocator(omp_get_submemspace(OA_SPACE_HIGH_BW, 1, &(int){0}), 0, NULL);
}

static uintptr_t choose_omp_allocator(struct job *job)
{
    if (job->allocators)
        return create_many(job);
    if (job->alignment || job->nearest || job->pool_size || job->pinned)
        return create_allocator(job);
    if (job->high_bw)
        return placed_allocator();
    return job->null ? NULL_ALLOCATOR : DEFAULT_MEM_ALLOC;
}

static uintptr_t find_kind(const char *name)
{
    const uintptr_t *kind = dlsym(RTLD_DEFAULT, name);
    return kind && memkind_check_available(*kind) == 0 ? *kind : 0;
}

/* Where there is no high-bandwidth memory, MEMKIND_REGULAR takes the same path: an arena whose
 * pages are bound, there to the nodes that have CPUs. */
static const char *choose_kind(struct job *job)
{
    const char *name = "MEMKIND_DEFAULT";
    if (job->high_bw)
        name = find_kind("MEMKIND_HBW") ? "MEMKIND_HBW" : "MEMKIND_REGULAR";
    job->handle = find_kind(name);
    if (!job->handle)
        unavailable("no usable kind");
    return name;
}

static void report_placement(const struct job *job, const char *allocator_name)
{
    char *block = allocate(job->interface, job->handle, job->smallest);
    block[0] = 1;
    int policy = MPOL_DEFAULT;
    const char *finding = "whose pages' policy cannot be read";
    if (syscall(SYS_get_mempolicy, &policy, NULL, 0UL, block, (unsigned long)MPOL_F_ADDR) == 0)
        finding = policy == MPOL_DEFAULT ? "whose pages have no NUMA policy"
                                         : "whose pages have a NUMA policy";
    release(job->interface, job->handle, block);
    if (job->interface == INTERFACE_MEMKIND && policy == MPOL_DEFAULT)
        unavailable("no kind binds memory here");
    printf("note %s, %s\n", allocator_name, finding);
}

static void check_counted(const struct job *job)
{
    __typeof__(oa_get_counter) *get_counter = dlsym(RTLD_DEFAULT, "oa_get_counter");
    uint64_t unused;
    if (!get_counter || get_counter(job->handle, OA_COUNTER_ALLOCATIONS, &unused) != OA_OK)
        unavailable("does not count its blocks");
}

void choose_allocator(struct job *job)
{
    const char *name = "the high_bw space";
    if (job->interface == INTERFACE_OMP) {
        job->handle = choose_omp_allocator(job);
    } else if (job->nearest || job->pool_size || job->pinned || job->allocators) {
        unavailable("only OpenMP allocators have these settings");
    } else if (job->interface == INTERFACE_MEMKIND) {
        name = choose_kind(job);
    } else if (job->alignment) {
        job->interface = INTERFACE_MEMALIGN;
        job->handle = job->alignment;
    }

    if (job->report)
        check_counted(job);
    if (job->high_bw)
        report_placement(job, name);
    if (job->alignment) {
        /* Several blocks, because one may be aligned by chance. */
        char *blocks[8];
        for (size_t index = 0; index < sizeof blocks / sizeof *blocks; index++)
            blocks[index] = allocate(job->interface, job->handle, job->smallest);
        for (size_t index = 0; index < sizeof blocks / sizeof *blocks; index++) {
            if ((uintptr_t)blocks[index] % job->alignment != 0)
                unavailable("ignores the alignment");
            release(job->interface, job->handle, blocks[index]);
        }
    }
}

/* Called with a thread's slots full. Half their expected size leaves room for the random draw. */
void check_pinned(const struct job *job)
{
    size_t expected = job->live * (job->smallest + job->largest) / 2;
    if (job->pinned && read_kibibytes("/proc/self/status", "VmLck:") * 1024 < expected / 2)
        unavailable("does not lock the blocks, by VmLck");
}
