#include "unit/provider/subjects.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "allocator/providers.h"
#include "base/bits.h"
#include "gpu/provider.h"
#include "machine/numa.h"
#include "provider/jemalloc.h"
#include "unit/unit.h"

enum { MOST_SUBJECTS = 40, MOST_OPENINGS = 256 };

static const struct origin {
    const char *name;
    enum oa_provider_choice provider;
    enum { PAGES, HUGE_PAGES, BUFFER, SCRATCH_FILE } memory;
} origins[] = {{"hwloc", OA_PROVIDER_HWLOC, PAGES},
               {"memkind", OA_PROVIDER_MEMKIND, PAGES},
               {"jemalloc", OA_PROVIDER_JEMALLOC, PAGES},
               {"huge pages", OA_PROVIDER_HWLOC, HUGE_PAGES},
               {"memkind's huge pages", OA_PROVIDER_MEMKIND, HUGE_PAGES},
               {"buffer", OA_PROVIDER_HWLOC, BUFFER},
               {"file", OA_PROVIDER_HWLOC, SCRATCH_FILE},
               {"memkind's file", OA_PROVIDER_MEMKIND, SCRATCH_FILE}};

/* At a fork jemalloc holds more locks than ThreadSanitizer's deadlock detector can track. */
const char *__tsan_default_options(void)
{
    return "detect_deadlocks=0";
}

static bool has_huge_pages(void)
{
    size_t size = 16 * oa_huge_page_size();
    void *probe = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
    return probe != MAP_FAILED && munmap(probe, size) == 0;
}

/* The first allowed node that the caller is not running on, if any, so that first touch does not
 * pass for placement. -1 where the kernel refuses binding. */
static int node_to_place_on(void)
{
    struct oa_nodes allowed;
    unsigned own = 0;
    oa_nodes_from_text(oa_text_from("0-1023"), &allowed);
    oa_numa_keep_allowed(&allowed);
    getcpu(NULL, &own);
    int node = oa_nodes_at(&allowed, 0);
    if (node == (int)own && oa_nodes_count(&allowed) > 1)
        node = oa_nodes_at(&allowed, 1);
    void *page = oa_map_pages(oa_page_size(), 1);
    bool may_bind = oa_numa_set_rule(page, oa_page_size(), oa_numa_prefer(node)) == OA_OK &&
                    oa_numa_locate(page, 1, &(int){0}) == OA_OK;
    oa_unmap_pages(page, oa_page_size());
    return may_bind ? node : -1;
}

static struct subject *new_subject(const struct origin *origin, bool pinned, int node)
{
    static struct subject subjects[MOST_SUBJECTS];
    static size_t count;
    CHECK(count < MOST_SUBJECTS);
    struct subject *subject = &subjects[count++];
    *subject = (struct subject){.origin = origin, .pinned = pinned, .node = node};
    snprintf(subject->name, sizeof subject->name, "%s%s%s", origin->name, pinned ? ", pinned" : "",
             node >= 0 ? ", placed" : "");
    return subject;
}

static void each_gpu_subject(void (*visit)(struct subject *subject), struct oa_gpu *gpu)
{
    for (enum oa_gpu_memory memory = 0; gpu && memory <= OA_GPU_PINNED; memory++) {
        struct subject *subject =
            new_subject(&(struct origin){gpu->space_names[memory], 0, 0}, false, -1);
        subject->origin = NULL;
        subject->gpu = gpu;
        subject->memory = memory;
        visit(subject);
    }
}

void each_subject(void (*visit)(struct subject *subject))
{
    const char *wanted = getenv("TEST_GPU_DRIVER");
    for (enum oa_gpu_driver driver = 0; wanted && driver <= OA_GPU_HSA; driver++)
        if (strcmp(wanted, oa_gpu_driver_name(driver)) == 0)
            each_gpu_subject(visit, oa_driver_gpu(driver, 0));
#ifdef WITH_JEMALLOC
    oa_private_jemalloc_register(oa_jemalloc_wrap);
#endif
    int node = node_to_place_on();
    for (const struct origin *origin = origins; origin < origins + COUNT(origins); origin++) {
        if (oa_provider_absence(origin->provider) ||
            (origin->memory == HUGE_PAGES && !has_huge_pages()))
            continue;
        visit(new_subject(origin, false, -1));
        /* The kernel does not mark huge pages as locked, since they never leave memory. */
        if (origin->memory != HUGE_PAGES)
            visit(new_subject(origin, true, -1));
        if (node >= 0 && (origin->memory == PAGES || origin->memory == HUGE_PAGES))
            visit(new_subject(origin, false, node));
        if (node >= 0 && origin->memory == PAGES)
            visit(new_subject(origin, true, node));
    }
}

static int open_gpu_subject(struct subject *subject)
{
    static struct oa_gpu_provider record;
    struct oa_complaint complaint;
    memset(&record, 0, sizeof record);
    subject->provider = &record.base;
    oa_gpu_provider_open(&record, subject->gpu, subject->memory);
    return oa_gpu_open(subject->gpu, &complaint) != OA_OK;
}

int open_subject(void **state)
{
    /* jemalloc's arenas refer to their record for as long as the process lasts. */
    static struct oa_host_provider records[MOST_OPENINGS];
    static size_t count;
    static char buffer[3 * MIB];
    CHECK(count < MOST_OPENINGS);
    struct subject *subject = *state;
    if (subject->gpu)
        return open_gpu_subject(subject);
    const struct origin *origin = subject->origin;
    struct oa_host_provider *record = &records[count++];
    struct oa_complaint complaint;
    record->policy.pinned = subject->pinned;
    if (subject->node >= 0) {
        record->policy.layout = OA_LAYOUT_NEAR;
        record->policy.nodes = record->policy.reach = oa_nodes_of_one(subject->node);
    }
    subject->provider = &record->base;
    if (origin->memory == BUFFER)
        return !oa_buffer_open(record, buffer + 1, sizeof buffer - 1);
    if (origin->memory == SCRATCH_FILE)
        return origin->provider == OA_PROVIDER_MEMKIND
                   ? !oa_memkind_open_file(record, ".", 32 * MIB)
                   : oa_file_open(record, ".", 3 * MIB, &complaint) != OA_OK;
    enum oa_memkind kind = origin->memory == PAGES ? OA_MEMKIND_DEFAULT : OA_MEMKIND_HUGETLB;
    return oa_provider_open(origin->provider, kind, record, &subject->provider) != OA_OK;
}

int close_subject(void **state)
{
    struct oa_provider *provider = ((struct subject *)*state)->provider;
    if (provider->operations->close)
        provider->operations->close(provider);
    return 0;
}
