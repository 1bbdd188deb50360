/* memkind binds its HBW and DAX KMEM kinds strictly, so touching a block on a full node gets the
 * process killed. Its regions are therefore taken untouched, and committed as all host memory is
 * (anonymous.c), which replaces that policy. */
#include "provider/memkind.h"

#include <dlfcn.h>
#include <memkind.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bits.h"
#include "machine/numa.h"
#include "machine/system.h"
#include "provider/demand.h"

static struct calls {
    memkind_t kinds[OA_MEMKIND_HUGETLB + 1];
    __typeof__(memkind_check_available) *check_available;
    __typeof__(memkind_posix_memalign) *posix_memalign;
    __typeof__(memkind_free) *free;
    __typeof__(memkind_create_pmem) *create_pmem;
    __typeof__(memkind_destroy_kind) *destroy_kind;
} memkind;

#define LOAD(name) (calls->name = (__typeof__(calls->name))dlsym(library, "memkind_" #name))

static bool load(struct calls *calls)
{
    /* The _ALL kinds name every node of a tier; ompalloc picks the nearest itself. */
    static const char *const names[] = {[OA_MEMKIND_DEFAULT] = "MEMKIND_DEFAULT",
                                        [OA_MEMKIND_HBW] = "MEMKIND_HBW_ALL",
                                        [OA_MEMKIND_DAX_KMEM] = "MEMKIND_DAX_KMEM_ALL",
                                        [OA_MEMKIND_HUGETLB] = "MEMKIND_HUGETLB"};
    void *library = dlopen("libmemkind.so.0", RTLD_NOW | RTLD_LOCAL);
    bool loaded = library && LOAD(check_available) && LOAD(posix_memalign) && LOAD(free) &&
                  LOAD(create_pmem) && LOAD(destroy_kind);
    for (size_t i = 0; i < OA_COUNT(names) && loaded; i++) {
        const memkind_t *kind = (const memkind_t *)dlsym(library, names[i]);
        loaded = kind != NULL;
        calls->kinds[i] = kind ? *kind : NULL;
    }
    return loaded;
}

/* A constructor that waited here for another thread's dlopen would keep that from ending. So
 * threads that race each load it, and the first to finish publishes. */
const char *oa_memkind_absence(void)
{
    enum { UNTRIED, BEING_FILLED, LOADED, ABSENT };
    /* Acquire, with the release below: the table is complete when it is seen. */
    static atomic_int state;
    int known = atomic_load_explicit(&state, memory_order_acquire);
    if (known == UNTRIED) {
        struct calls calls = {0};
        bool loaded = load(&calls);
        if (atomic_compare_exchange_strong_explicit(&state, &known, BEING_FILLED,
                                                    memory_order_acquire, memory_order_acquire)) {
            memkind = calls;
            atomic_store_explicit(&state, loaded ? LOADED : ABSENT, memory_order_release);
        }
    }
    while (known < LOADED)
        known = atomic_load_explicit(&state, memory_order_acquire);
    return known == LOADED ? NULL : "libmemkind.so.0 (1.10 or later) cannot be loaded";
}

bool oa_memkind_nodes(enum oa_memkind kind, struct oa_nodes *nodes)
{
    /* memkind has no call for this, but it sets the policy of what it hands out. The probe is too
     * large for the thread cache, which would write to it. */
    void *probe;
    if (oa_memkind_absence())
        return false;
    bool probed = memkind.check_available(memkind.kinds[kind]) == 0 &&
                  memkind.posix_memalign(memkind.kinds[kind], &probe, oa_page_size(), OA_MIB) == 0;
    bool found = probed && oa_numa_policy_nodes(probe, nodes);
    if (probed)
        memkind.free(memkind.kinds[kind], probe);
    return found;
}

/* ---- Kinds of ordinary pages ---- */

static oa_status map_pages(struct oa_provider *self, size_t size, size_t alignment, bool large,
                           void **base)
{
    if (memkind.posix_memalign(oa_host_provider(self)->memkind.kind, base, alignment, size) != 0)
        return OA_OUT_OF_MEMORY;
    /* Another user of the kind may have left data there. */
    oa_discard_pages(*base, size);
    if (!large || (self->resident && !self->spread))
        oa_advise_huge_pages(*base, size, large);
    return OA_OK;
}

static void unmap_pages(struct oa_provider *self, void *base, size_t size)
{
    memkind_t kind = oa_host_provider(self)->memkind.kind;
    self->operations->decommit(self, base, size);
    /* In the other kinds, the policy that is left still names one of the kind's nodes. */
    if (kind == memkind.kinds[OA_MEMKIND_DEFAULT])
        oa_numa_forget_policy(base, size);
    memkind.free(kind, base);
}

/* ---- Huge pages and files, whose regions are committed whole ---- */

static size_t unit_of(const struct oa_host_provider *provider)
{
    return provider->memkind.is_file ? oa_page_size() : oa_huge_page_size();
}

static oa_status map_whole(struct oa_provider *self, size_t size, size_t alignment, bool large,
                           void **base)
{
    (void)large;
    struct oa_host_provider *provider = oa_host_provider(self);
    size_t unit = unit_of(provider);
    size = oa_round_up(size, unit);
    if (memkind.posix_memalign(provider->memkind.kind, base, oa_max(alignment, unit), size) != 0)
        return OA_SPACE_FULL;
    oa_status status = oa_demand_place_region(&provider->policy, *base, size, unit);
    /* As in huge_pages.c. A file has its disk blocks already. */
    if (status == OA_OK && !provider->memkind.is_file)
        status = oa_populate(*base, size);
    if (status != OA_OK)
        memkind.free(provider->memkind.kind, *base);
    return status;
}

/* A forked child shares the file, out of which memkind would cut its parent's live blocks. */
static bool belongs_to_parent(const struct oa_host_provider *provider)
{
    return provider->memkind.is_file && provider->memkind.process != getpid();
}

static void unmap_whole(struct oa_provider *self, void *base, size_t size)
{
    struct oa_host_provider *provider = oa_host_provider(self);
    if (provider->policy.pinned)
        munlock(base, oa_round_up(size, unit_of(provider)));
    if (!belongs_to_parent(provider))
        memkind.free(provider->memkind.kind, base);
}

static void close_kind(struct oa_provider *self)
{
    struct oa_host_provider *provider = oa_host_provider(self);
    if (provider->memkind.is_file && !belongs_to_parent(provider))
        memkind.destroy_kind(provider->memkind.kind);
}

static void open_whole(struct oa_host_provider *provider)
{
    static const struct oa_provider_operations operations = {
        .map = map_whole, .unmap = unmap_whole, .close = close_kind};
    provider->base = oa_scarce_provider(&operations, oa_max(unit_of(provider), OA_MIB));
    provider->base.holds_links = !provider->memkind.is_file;
    provider->base.retain_limit = provider->base.region_size;
}

oa_status oa_memkind_open(struct oa_host_provider *provider, enum oa_memkind kind)
{
    static const struct oa_provider_operations operations = {.map = map_pages,
                                                             .unmap = unmap_pages};
    if (oa_memkind_absence())
        return OA_UNAVAILABLE;
    provider->memkind.kind = memkind.kinds[kind];
    if (kind == OA_MEMKIND_HUGETLB)
        open_whole(provider);
    else
        oa_anonymous_open(provider, &operations);
    return OA_OK;
}

bool oa_memkind_open_file(struct oa_host_provider *provider, const char *folder, size_t size)
{
    memkind_t kind;
    struct rlimit limit;
    /* Past the limit on files, memkind would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size > limit.rlim_cur)
        return false;
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): without an absence it is loaded
    if (oa_memkind_absence() || memkind.create_pmem(folder, size, &kind) != 0)
        return false;
    provider->memkind.kind = kind;
    provider->memkind.is_file = true;
    provider->memkind.process = getpid();
    open_whole(provider);
    return true;
}
