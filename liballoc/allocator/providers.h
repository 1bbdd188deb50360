/* Which provider gives a space its host memory. */
#ifndef OA_ALLOCATOR_PROVIDERS_H
#define OA_ALLOCATOR_PROVIDERS_H

#include "provider/memkind.h"

enum oa_provider_choice {
    OA_PROVIDER_ANY,
    OA_PROVIDER_HWLOC,
    OA_PROVIDER_MEMKIND,
    OA_PROVIDER_JEMALLOC
};

const char *oa_provider_name(enum oa_provider_choice provider);

/* Reads a value of OMPALLOC_PROVIDER. Empty text is OA_PROVIDER_ANY. */
oa_status oa_provider_from_text(const char *text, enum oa_provider_choice *provider,
                                struct oa_complaint *complaint);

/* NULL if the provider can be used in this process, or else why not. */
const char *oa_provider_absence(enum oa_provider_choice provider);

/* Applies OMPALLOC_PROVIDER to the placements that are made from now on. */
void oa_read_forced_provider(void);

/* Never one that is absent. */
enum oa_provider_choice oa_forced_provider(void);

/* Opens a provider in a RECORD that has its page policy. KIND is other than the default only for
 * memkind, and for huge pages. */
oa_status oa_provider_open(enum oa_provider_choice choice, enum oa_memkind kind,
                           struct oa_host_provider *record, struct oa_provider **provider);

#endif
