/* Reading the program's memory where it may have been unmapped, or may be a GPU's. */
#ifndef OA_OFFLOAD_BASE_PEEK_H
#define OA_OFFLOAD_BASE_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False if some of the bytes cannot be read. Sanitizers do not see the access. */
bool oa_peek(void *to, uintptr_t from, size_t size);

#endif
