/* Memory for the runtime's own records. It has an allocator to itself, so that the program's
 * default allocator neither pays for it nor decides where it lies. oa_free gives it back. */
#ifndef OA_OFFLOAD_BASE_RECORDS_H
#define OA_OFFLOAD_BASE_RECORDS_H

#include <ompalloc.h>

#include "base/bits.h"

/* Set by oa_records_start before any device exists, and constant afterwards. */
extern OA_HIDDEN oa_allocator oa_records;

/* May be called again. */
void oa_records_start(void);

/* As oa_realloc, for records without which the program cannot go on: it ends if memory is out. */
void *oa_records_require(void *old, size_t size) __attribute__((returns_nonnull));

#endif
