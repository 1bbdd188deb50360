/* jemalloc arenas as a provider. It lives in libompalloc-jemalloc.so, since whatever links jemalloc
 * cannot be opened with dlopen. */
#ifndef OA_PROVIDER_JEMALLOC_H
#define OA_PROVIDER_JEMALLOC_H

#include "provider/provider.h"

/* A provider whose regions come from arenas that get their pages from INNER, or NULL. It lasts as
 * long as the process. */
typedef struct oa_provider *oa_provider_wrapper(struct oa_provider *inner);
oa_provider_wrapper oa_jemalloc_wrap;

/* libompalloc.so's side, which is private to the two libraries of one version. */
OA_PUBLIC void oa_private_jemalloc_register(oa_provider_wrapper *wrap);

#endif
