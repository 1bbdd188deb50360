/* The next malloc: the one that the program would have without this library, which is usually the
 * C library's. It serves the calls to which the heap is closed (slow.h), and takes back every block
 * that is not the heap's. It works from the first instruction on, calls no other library, and takes
 * its locks for a fork after ompalloc has taken its own.
 *
 * Each of the two libraries has its own file for the functions below the table: next_found.c for
 * libompalloc-malloc.so, and next_jemalloc.c for libompalloc-jemalloc.so. */
#ifndef OA_MALLOC_NEXT_H
#define OA_MALLOC_NEXT_H

#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>

#if !__GLIBC_PREREQ(2, 33)
struct mallinfo2 {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};
#endif

/* The definitions that this library's own hide. One that does not exist is NULL. */
struct oa_hidden_definitions {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void (*free)(void *block);
    size_t (*malloc_usable_size)(void *block);

    int (*malloc_trim)(size_t pad);
    int (*mallopt)(int parameter, int value);
    struct mallinfo2 (*mallinfo2)(void);
    struct mallinfo (*mallinfo)(void);

    /* jemalloc's */
    void (*dallocx)(void *block, int flags);
    void *(*rallocx)(void *block, size_t size, int flags);
    size_t (*xallocx)(void *block, size_t size, size_t extra, int flags);
    size_t (*sallocx)(const void *block, int flags);
};

/* The first call looks them up. A malloc from inside that lookup sees the table half filled. */
const struct oa_hidden_definitions *oa_hidden_definitions(void);

/* Whether the heap serves malloc when OMPALLOC_MALLOC is not set. */
extern const bool oa_heap_serves_unasked;

/* From the constructor, before ompalloc starts. */
void oa_next_prepare(void);

/* ALIGNMENT is a power of two, and is 1 if the block is to be ZEROED. BLOCK is never NULL. */
void *oa_next_alloc(size_t size, size_t alignment, bool zeroed);
void *oa_next_realloc(void *block, size_t size);
void oa_next_free(void *block);
size_t oa_next_size(void *block);

#endif
