/* memkind's kinds as providers. The library is opened on first need. A build without memkind.h has
 * memkind_absent.c in place of memkind.c. */
#ifndef OA_PROVIDER_MEMKIND_H
#define OA_PROVIDER_MEMKIND_H

#include "provider/host.h"

enum oa_memkind { OA_MEMKIND_DEFAULT, OA_MEMKIND_HBW, OA_MEMKIND_DAX_KMEM, OA_MEMKIND_HUGETLB };

/* NULL if memkind can be used, or else why not. */
const char *oa_memkind_absence(void);

/* The nodes that memkind gives a kind. False if it has none. */
bool oa_memkind_nodes(enum oa_memkind kind, struct oa_nodes *nodes);

/* As in host.h. */
oa_status oa_memkind_open(struct oa_host_provider *provider, enum oa_memkind kind);

/* False if memkind cannot make such a file: it needs a folder, and 16 MiB or more. */
bool oa_memkind_open_file(struct oa_host_provider *provider, const char *folder, size_t size);

#endif
