/* Finding a program's mistakes with blocks, and naming the lines.
 *
 * A guard of known bytes follows each block, and is read when the block is freed or the run ends. A
 * freed block waits in quarantine, so that a second free does not hit its next owner. Neither
 * counts against a pool or a limit. */
#ifndef OA_OBSERVE_CHECK_H
#define OA_OBSERVE_CHECK_H

#include "observe/block_info.h"

/* Before anything is observed. */
void oa_check_start(bool aborts);

static inline bool oa_is_checking(void)
{
    return oa_guard_size != 0;
}

/* Writes the guard after SIZE bytes. */
void oa_check_guard(const struct oa_block *block, size_t size);

/* The program gives an observed block back, through the allocator GIVEN, which may be zero. */
void oa_check_return(const struct oa_block *block, uint64_t given, const void *caller);

/* The program has given back something that it does not hold. */
void oa_check_stray(const void *pointer, const void *caller);

/* Takes over a block of SITE, which the program knew as POINTER, and frees it some time later. Its
 * pool has been paid back. */
void oa_check_quarantine(const struct oa_block *block, const void *pointer, uint32_t site,
                         size_t size, const void *caller);

/* Frees what waits in quarantine for the allocator OWNER, or for all if that is zero. True if there
 * was any. */
bool oa_check_drain(uint64_t owner);

/* Reads the guards of an allocator's live blocks. */
void oa_check_all(oa_pool_list *pools, const void *caller);

/* From the library's constructor: the same for all allocators at exit. */
void oa_check_prepare(void);

#endif
