/* Which pieces of the global pool belong to large blocks.
 *
 * The pages' words have a bit for each granule, and a granule has eight pieces. A block that ends
 * inside a granule shares it with the block that starts there. The granule's record says which of
 * its pieces those two have, and whoever empties the record frees the granule.
 * tests/device/models/pieces.pml checks this.
 *
 * A run either starts at a granule's start, or is at least OA_LEAST_UNALIGNED pieces long. It has
 * at least a granule's pieces. So it covers some granule whole, and no two runs start in the same.
 */
#ifndef OA_DEVICERTL_MEMORY_PIECES_H
#define OA_DEVICERTL_MEMORY_PIECES_H

#include "memory/layout.h"

enum { OA_LEAST_UNALIGNED = 2 * OA_GRANULE_PIECES };

/* The first run of COUNT that starts at FROM or later and seems free, or OA_NO_RUN. */
uint32_t oa_pieces_find(uint32_t from, uint32_t count, bool is_aligned);

/* Takes all of the run or nothing. Its first LENGTH pieces are then a block. */
bool oa_pieces_claim(uint32_t first, uint32_t count, uint32_t length);

/* Makes a further block in a claimed run. All must be made before any is released. */
void oa_pieces_divide(uint32_t first, uint32_t length);

/* Zero if no block starts at FIRST. */
uint32_t oa_pieces_length(uint32_t first);

/* For a block that was just seen to start at FIRST. Of two calls one gives its length, and the
 * other zero. */
uint32_t oa_pieces_release(uint32_t first);

#endif
