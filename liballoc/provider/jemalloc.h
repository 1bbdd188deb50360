/* jemalloc arenas as a provider. It lives in libompalloc-jemalloc.so, since whatever links jemalloc
 * cannot be opened with dlopen. */
#ifndef OA_PROVIDER_JEMALLOC_H
#define OA_PROVIDER_JEMALLOC_H

#include "provider/provider.h"

/* A provider whose regions come from arenas that get their pages from INNER, or NULL. It lasts as
 * long as the process. Private to the two libraries of one version. */
OA_PUBLIC struct oa_provider *oa_private_jemalloc_wrap(struct oa_provider *inner);

#endif
