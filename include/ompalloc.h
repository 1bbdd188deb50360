/* ompalloc: OpenMP's memory allocators, with or without an OpenMP runtime.
 *
 *     struct oa_trait traits[] = {{OA_TRAIT_ALIGNMENT, 64}, {OA_TRAIT_POOL_SIZE, 1 << 20}};
 *     oa_allocator scratch;
 *     if (oa_create_allocator(OA_SPACE_HIGH_BW, 2, traits, &scratch) != OA_OK) ...
 *     double *row = oa_alloc(1000 * sizeof *row, scratch);
 *     if (!row) puts(oa_status_text(oa_last_status()));
 *     oa_free(row);
 *     oa_destroy_allocator(scratch);
 *
 * Handles, traits and blocks are the ones that omp_alloc and its family use, so the two interfaces
 * mix freely. Every function is thread-safe and works in a forked child, before constructors and
 * after main. None may be called from a signal handler. A wrong argument is refused and named in
 * one line on stderr. */
#ifndef OMPALLOC_H
#define OMPALLOC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OA_PUBLIC __attribute__((visibility("default")))

/* The library's version, such as "0.1.0". */
OA_PUBLIC const char *oa_version(void);

/* ---- Status codes ---- */

typedef enum oa_status {
    OA_OK = 0,
    OA_BAD_ARGUMENT = 1,
    OA_BAD_ALLOCATOR = 2, /* the handle was destroyed, or never made */
    OA_BAD_SPACE = 3,
    OA_BAD_TRAIT = 4,
    OA_BAD_POINTER = 5, /* not a live block of ompalloc's */
    OA_OUT_OF_MEMORY = 6,
    OA_POOL_FULL = 7,        /* the request does not fit in pool_size */
    OA_LOCK_LIMIT = 8,       /* pinning would pass RLIMIT_MEMLOCK */
    OA_SPACE_FULL = 9,       /* the nodes, file or buffer behind the allocator have no room */
    OA_BINDING_REFUSED = 10, /* the kernel does not let this process place memory */
    OA_UNAVAILABLE = 11,     /* this machine or installation has no such memory */
    OA_TOO_MANY = 12,        /* a limit on the number of allocators or spaces */
    OA_DRIVER_ERROR = 13     /* a GPU's driver failed; a line on stderr has its words */
} oa_status;

/* A short phrase for any value. Never NULL. */
OA_PUBLIC const char *oa_status_text(oa_status status);

/* Why the calling thread's latest failed call failed. As with errno, a call that succeeds leaves
 * it alone. A request for zero bytes gives NULL and sets it to OA_OK. */
OA_PUBLIC oa_status oa_last_status(void);

/* ---- Allocators ---- */

/* The same value as an omp_allocator_handle_t. */
typedef uint64_t oa_allocator;

OA_PUBLIC extern const oa_allocator oa_null_allocator; /* stands for the default allocator */
OA_PUBLIC extern const oa_allocator oa_default_mem_alloc;
OA_PUBLIC extern const oa_allocator oa_large_cap_mem_alloc;
OA_PUBLIC extern const oa_allocator oa_const_mem_alloc;
OA_PUBLIC extern const oa_allocator oa_high_bw_mem_alloc;
OA_PUBLIC extern const oa_allocator oa_low_lat_mem_alloc;
OA_PUBLIC extern const oa_allocator oa_cgroup_mem_alloc;
OA_PUBLIC extern const oa_allocator oa_pteam_mem_alloc;
OA_PUBLIC extern const oa_allocator oa_thread_mem_alloc;
OA_PUBLIC extern const oa_allocator oa_pinned_mem_alloc; /* locked; NULL rather than unlocked */

/* The same value as an omp_memspace_handle_t. */
typedef uint64_t oa_space;

#define OA_SPACE_DEFAULT UINT64_C(0)
#define OA_SPACE_LARGE_CAP UINT64_C(1)
#define OA_SPACE_CONST UINT64_C(2)
#define OA_SPACE_HIGH_BW UINT64_C(3)
#define OA_SPACE_LOW_LAT UINT64_C(4)

/* Default memory from the kernel's pool of huge pages (vm.nr_hugepages). After a fork, a write to
 * such a block needs a spare page in the pool, or the child gets SIGBUS. */
#define OA_SPACE_HUGE_PAGES UINT64_C(300)

/* A space of the given NUMA nodes, by the kernel's numbers. Unless a partition says otherwise, a
 * block takes those nearest the allocating thread, and the others when they are full. The same
 * nodes give the same handle, which needs no destroying. */
OA_PUBLIC oa_status oa_space_of_nodes(size_t node_count, const int *nodes, oa_space *space);

/* Keys and values have OpenMP's numbers, and the struct has omp_alloctrait_t's layout. */
struct oa_trait {
    int key;
    uintptr_t value;
};

enum oa_trait_key {
    OA_TRAIT_SYNC_HINT = 1, /* any OA_SYNC_ value; every allocator is thread-safe regardless */
    OA_TRAIT_ALIGNMENT = 2, /* a power of two, up to 1 GiB; at least 16 is always given */
    OA_TRAIT_ACCESS = 3,    /* an OA_ACCESS_ value: who shares one pool of pool_size bytes */
    OA_TRAIT_POOL_SIZE = 4, /* the most bytes live at once, counted as they were requested */
    OA_TRAIT_FALLBACK = 5,  /* an OA_FALLBACK_ value: what a request that cannot be met gets */
    OA_TRAIT_FB_DATA = 6,   /* the allocator for OA_FALLBACK_ALLOCATOR */
    OA_TRAIT_PINNED = 7,    /* 1 locks blocks in memory */
    OA_TRAIT_PARTITION = 8, /* an OA_PARTITION_ value: how a block lies on the space's nodes */
    OA_TRAIT_PART_SIZE = 14 /* bytes per part, for OA_PARTITION_INTERLEAVED */
};

enum oa_trait_value {
    OA_SYNC_CONTENDED = 3,
    OA_SYNC_UNCONTENDED = 4,
    OA_SYNC_SERIALIZED = 5,
    OA_SYNC_PRIVATE = 6,
    OA_ACCESS_ALL = 7,
    OA_ACCESS_THREAD = 8,
    OA_ACCESS_PTEAM = 9,
    OA_ACCESS_CGROUP = 10,
    OA_FALLBACK_DEFAULT_MEM = 11,
    OA_FALLBACK_NULL = 12,
    OA_FALLBACK_ABORT = 13,
    OA_FALLBACK_ALLOCATOR = 14,
    OA_PARTITION_ENVIRONMENT = 15,
    OA_PARTITION_NEAREST = 16,
    OA_PARTITION_BLOCKED = 17,
    OA_PARTITION_INTERLEAVED = 18
};

/* Selects the default of any trait. */
#define OA_TRAIT_DEFAULT UINTPTR_MAX

/* On failure *allocator is oa_null_allocator. */
OA_PUBLIC oa_status oa_create_allocator(oa_space space, size_t trait_count,
                                        const struct oa_trait *traits, oa_allocator *allocator);

/* An allocator over the whole pages inside a buffer, which must outlive it and must not be a block
 * of ompalloc's. Bookkeeping lies elsewhere, and only calloc and realloc touch the buffer. */
OA_PUBLIC oa_status oa_create_buffer_allocator(void *buffer, size_t size, size_t trait_count,
                                               const struct oa_trait *traits,
                                               oa_allocator *allocator);

/* An allocator over SIZE bytes of a file. PATH is a folder, which gets a file without a name, or a
 * file that is new, empty or left by an earlier run's allocator. The file is scratch space, and is
 * emptied when the allocator is destroyed. A forked child shares the live blocks, and its own
 * requests go to the fallback. */
OA_PUBLIC oa_status oa_create_file_allocator(const char *path, size_t size, size_t trait_count,
                                             const struct oa_trait *traits,
                                             oa_allocator *allocator);

/* Also frees the allocator's live blocks. No other thread may be using it or them. */
OA_PUBLIC oa_status oa_destroy_allocator(oa_allocator allocator);

/* The allocator that oa_null_allocator stands for. It starts as OMP_ALLOCATOR says. A change lasts
 * for the current implicit task in an OpenMP program, and otherwise for the calling thread. */
OA_PUBLIC oa_status oa_set_default_allocator(oa_allocator allocator);
OA_PUBLIC oa_allocator oa_get_default_allocator(void);

/* ---- Blocks ---- */

OA_PUBLIC void *oa_alloc(size_t size, oa_allocator allocator);
OA_PUBLIC void *oa_aligned_alloc(size_t alignment, size_t size, oa_allocator allocator);
OA_PUBLIC void *oa_calloc(size_t count, size_t size, oa_allocator allocator);
OA_PUBLIC void *oa_aligned_calloc(size_t alignment, size_t count, size_t size,
                                  oa_allocator allocator);

/* With oa_null_allocator a block stays with the allocator that it has. A size of zero frees it.
 * On failure the result is NULL and the block is unchanged. */
OA_PUBLIC void *oa_realloc(void *block, size_t size, oa_allocator allocator);

/* A second free, or a pointer that is not a block, is reported and changes nothing. */
OA_PUBLIC void oa_free(void *block);

/* These two take any pointer at all, and print nothing. One that does not point into a live block
 * gives 0 and oa_null_allocator. */

/* The bytes that may be used from the pointer on. In a pool that is only what was requested. */
OA_PUBLIC size_t oa_usable_size(const void *pointer);

/* The allocator that served the block: after a fallback, not the one that was asked. */
OA_PUBLIC oa_allocator oa_owner(const void *pointer);

/* Sets bytes[N], for each N below COUNT, to the bytes of a live block that are resident on node N.
 * Untouched pages are on no node. Gives OA_BAD_ARGUMENT if some are on a higher node. */
OA_PUBLIC oa_status oa_block_nodes(const void *block, size_t count, size_t *bytes);

/* Moves a live block's pages to the nodes of SPACE nearest the calling thread. Its address,
 * contents and allocator stay, and if the space is full so do its pages. Blocks of up to 32 KiB
 * share their pages with others and are refused, unless they are aligned to more than 4 KiB. */
OA_PUBLIC oa_status oa_move(void *block, oa_space space);

/* Gives all freed memory that ompalloc still holds back to the system, every thread's included. */
OA_PUBLIC void oa_trim(void);

/* ---- Names and counters ---- */

#define OA_MAX_NAME 63

/* Names an allocator for reports. The text, of at most OA_MAX_NAME bytes, is copied. */
OA_PUBLIC oa_status oa_set_allocator_name(oa_allocator allocator, const char *name);

/* Copies the name, with its null, into SIZE bytes. Until one is set, it is OpenMP's for a
 * predefined allocator, and otherwise empty. */
OA_PUBLIC oa_status oa_get_allocator_name(oa_allocator allocator, char *name, size_t size);

/* Counting takes time, so it is off until this call, OMPALLOC_COUNT=1 or a report asks for it. An
 * allocator is counted if it is first used after that; others give OA_UNAVAILABLE below. */
OA_PUBLIC oa_status oa_start_counting(void);

/* Bytes are counted as they were requested. A block counts for the allocator that served it. */
enum oa_counter {
    OA_COUNTER_LIVE_BYTES = 0,
    OA_COUNTER_PEAK_BYTES = 1,
    OA_COUNTER_ALLOCATIONS = 2, /* a reallocation is one of these, and a free */
    OA_COUNTER_FREES = 3,

    /* Requests that it left to its fallback, null_fb included. Under default_mem_fb, a block of
     * which some pages went to default memory counts as one, with the bytes of those pages. */
    OA_COUNTER_FALLBACKS = 4,
    OA_COUNTER_FALLBACK_BYTES = 5
};

OA_PUBLIC oa_status oa_get_counter(oa_allocator allocator, int counter, uint64_t *value);

/* As oa_block_nodes, for all of an allocator's blocks at its peak. */
OA_PUBLIC oa_status oa_get_peak_nodes(oa_allocator allocator, size_t count, size_t *bytes);

#ifdef __cplusplus
}
#endif

#include <ompalloc/gpu.h>

#endif
