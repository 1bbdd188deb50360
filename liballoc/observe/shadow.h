/* Blocks under AddressSanitizer and Valgrind's Memcheck.
 *
 * Those know only the blocks of the malloc that they replace. Marking ompalloc's memory by hand
 * would give neither their usual words and stacks nor their leaks. So the program gets a shadow
 * from that malloc, while the real block stays allocated and unused, and keeps pools, fallbacks and
 * counts as they would be. Only ordinary pages have shadows: a file, a buffer or a GPU's memory
 * must be itself. */
#ifndef OA_OBSERVE_SHADOW_H
#define OA_OBSERVE_SHADOW_H

#include "heap/block.h"

/* Set before anything is observed. */
extern OA_HIDDEN bool oa_has_shadows;

bool oa_debugger_is_present(void);

/* A shadow for a new block, or NULL if the program is to have the block itself. */
void *oa_shadow_make(const struct oa_block *block, size_t size, size_t alignment);

/* What POINTER stands for if it is a shadow, or with INSIDE if it points into one. Else POINTER. */
void *oa_shadow_resolve(const void *pointer, bool inside);

/* Both give the block's shadow, or NULL. */
void *oa_shadow_of(const struct oa_block *block);
void *oa_shadow_free(const struct oa_block *block);

/* Frees the shadows of an allocator that is being destroyed. */
void oa_shadows_free_all(uint64_t owner);

/* Lets the debugger report the free of something that is no block. */
void oa_shadow_stray(void *pointer);

#endif
