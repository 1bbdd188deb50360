/* What libompalloc-sampler.so needs from libompalloc.so. Private to the libraries of one version.
 * observe/heat.h and observe/publish.h have the rules. */
#ifndef OA_ABI_PRIVATE_SAMPLER_H
#define OA_ABI_PRIVATE_SAMPLER_H

#include <ompalloc.h>
#include <stdbool.h>

struct oa_sample;

/* False unless the run is to have a report with heat in it. */
OA_PUBLIC bool oa_private_wants_samples(void);

OA_PUBLIC struct oa_sample *oa_private_sample_open(uint32_t thread);
OA_PUBLIC void oa_private_sample_add(struct oa_sample *sample, uintptr_t address, size_t bytes);
OA_PUBLIC void oa_private_sample_close(struct oa_sample *sample);

OA_PUBLIC void oa_private_end_abruptly(void);
OA_PUBLIC bool oa_private_report_so_far(void);

/* Whether a launcher has started the process. */
OA_PUBLIC bool oa_private_is_rank(void);

#endif
