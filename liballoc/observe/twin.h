/* Blocks under AddressSanitizer and Valgrind's Memcheck.
 *
 * Those know only the blocks of the malloc that they replace. Marking ompalloc's memory by hand
 * would give neither their usual words and stacks nor their leaks. So the program gets a twin from
 * that malloc, while the real block stays allocated and unused, and keeps pools, fallbacks and
 * counts as they would be. Only ordinary pages have twins: a file, a buffer or a GPU's memory must
 * be itself. */
#ifndef OA_OBSERVE_TWIN_H
#define OA_OBSERVE_TWIN_H

#include "heap/block.h"

/* Set before anything is watched. */
extern OA_HIDDEN bool oa_has_twins;

bool oa_debugger_is_present(void);

/* A twin for a new block, or NULL if the program is to have the block itself. */
void *oa_twin_make(const struct oa_block *block, size_t size, size_t alignment);

/* What POINTER stands for if it is a twin, or with INSIDE if it points into one. Else POINTER. */
void *oa_twin_resolve(const void *pointer, bool inside);

/* Both give the block's twin, or NULL. */
void *oa_twin_of(const struct oa_block *block);
void *oa_twin_free(const struct oa_block *block);

/* Frees the twins of an allocator that is being destroyed. */
void oa_twins_free_all(uint64_t owner);

/* Lets the debugger report the free of something that is no block. */
void oa_twin_stray(void *pointer);

#endif
