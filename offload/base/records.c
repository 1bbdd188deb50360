#include "offload/base/records.h"

#include <pthread.h>

#include "offload/base/report.h"

oa_allocator oa_records;

static void create_allocator(void)
{
    /* Records that different threads change do not share a cache line. */
    static const struct oa_trait traits[] = {{OA_TRAIT_ALIGNMENT, OA_CACHE_LINE},
                                             {OA_TRAIT_FALLBACK, OA_FALLBACK_NULL}};
    oa_status status = oa_create_allocator(OA_SPACE_DEFAULT, OA_COUNT(traits), traits, &oa_records);
    if (status != OA_OK)
        OA_FATAL("cannot start the offload runtime: %s", oa_status_text(status));
    oa_set_allocator_name(oa_records, "offload records");
}

void oa_records_start(void)
{
    static pthread_once_t creating = PTHREAD_ONCE_INIT;
    pthread_once(&creating, create_allocator);
}

void *oa_records_require(void *old, size_t size)
{
    void *record = oa_realloc(old, oa_max(size, 1), oa_records);
    if (!record)
        OA_FATAL("the offload runtime cannot get %zu bytes for its records: %s", size,
                 oa_status_text(oa_last_status()));
    return record;
}
