/* The public interface, written out a second time. A function or object whose type has changed in a
 * header conflicts with its declaration here. */
#include <ompalloc.h>

#define VALUE(name, value) _Static_assert((name) == (value), #name " has changed")
#define TYPE(type, other) VALUE(__builtin_types_compatible_p(type, other), 1)

/* ---- Types ---- */

TYPE(oa_allocator, uint64_t);
TYPE(oa_space, uint64_t);
VALUE(sizeof(oa_status), 4);
VALUE(sizeof(enum oa_trait_key), 4);
VALUE(sizeof(enum oa_trait_value), 4);
VALUE(sizeof(enum oa_gpu_driver), 4);
VALUE(sizeof(enum oa_gpu_memory), 4);
VALUE(sizeof(enum oa_counter), 4);

VALUE(sizeof(struct oa_trait), 16);
VALUE(_Alignof(struct oa_trait), 8);
VALUE(offsetof(struct oa_trait, key), 0);
VALUE(offsetof(struct oa_trait, value), 8);
TYPE(__typeof__((struct oa_trait){0}.key), int);
TYPE(__typeof__((struct oa_trait){0}.value), uintptr_t);

/* ---- Constants ---- */

VALUE(OA_OK, 0);
VALUE(OA_BAD_ARGUMENT, 1);
VALUE(OA_BAD_ALLOCATOR, 2);
VALUE(OA_BAD_SPACE, 3);
VALUE(OA_BAD_TRAIT, 4);
VALUE(OA_BAD_POINTER, 5);
VALUE(OA_OUT_OF_MEMORY, 6);
VALUE(OA_POOL_FULL, 7);
VALUE(OA_LOCK_LIMIT, 8);
VALUE(OA_SPACE_FULL, 9);
VALUE(OA_BINDING_REFUSED, 10);
VALUE(OA_UNAVAILABLE, 11);
VALUE(OA_TOO_MANY, 12);
VALUE(OA_DRIVER_ERROR, 13);
VALUE(OA_SPACE_DEFAULT, 0);
VALUE(OA_SPACE_LARGE_CAP, 1);
VALUE(OA_SPACE_CONST, 2);
VALUE(OA_SPACE_HIGH_BW, 3);
VALUE(OA_SPACE_LOW_LAT, 4);
VALUE(OA_SPACE_HUGE_PAGES, 300);
VALUE(OA_TRAIT_SYNC_HINT, 1);
VALUE(OA_TRAIT_ALIGNMENT, 2);
VALUE(OA_TRAIT_ACCESS, 3);
VALUE(OA_TRAIT_POOL_SIZE, 4);
VALUE(OA_TRAIT_FALLBACK, 5);
VALUE(OA_TRAIT_FB_DATA, 6);
VALUE(OA_TRAIT_PINNED, 7);
VALUE(OA_TRAIT_PARTITION, 8);
VALUE(OA_TRAIT_PART_SIZE, 14);
VALUE(OA_SYNC_CONTENDED, 3);
VALUE(OA_SYNC_UNCONTENDED, 4);
VALUE(OA_SYNC_SERIALIZED, 5);
VALUE(OA_SYNC_PRIVATE, 6);
VALUE(OA_ACCESS_ALL, 7);
VALUE(OA_ACCESS_THREAD, 8);
VALUE(OA_ACCESS_PTEAM, 9);
VALUE(OA_ACCESS_CGROUP, 10);
VALUE(OA_FALLBACK_DEFAULT_MEM, 11);
VALUE(OA_FALLBACK_NULL, 12);
VALUE(OA_FALLBACK_ABORT, 13);
VALUE(OA_FALLBACK_ALLOCATOR, 14);
VALUE(OA_PARTITION_ENVIRONMENT, 15);
VALUE(OA_PARTITION_NEAREST, 16);
VALUE(OA_PARTITION_BLOCKED, 17);
VALUE(OA_PARTITION_INTERLEAVED, 18);
VALUE(OA_TRAIT_DEFAULT, UINTPTR_MAX);
VALUE(OA_MAX_NAME, 63);
VALUE(OA_COUNTER_LIVE_BYTES, 0);
VALUE(OA_COUNTER_PEAK_BYTES, 1);
VALUE(OA_COUNTER_ALLOCATIONS, 2);
VALUE(OA_COUNTER_FREES, 3);
VALUE(OA_COUNTER_FALLBACKS, 4);
VALUE(OA_COUNTER_FALLBACK_BYTES, 5);
VALUE(OA_GPU_CUDA, 0);
VALUE(OA_GPU_HSA, 1);
VALUE(OA_GPU_DEVICE, 0);
VALUE(OA_GPU_MANAGED, 1);
VALUE(OA_GPU_PINNED, 2);

/* ---- Objects and functions ---- */

// NOLINTBEGIN(readability-redundant-declaration): a changed type conflicts with these
const char *oa_version(void);
const char *oa_status_text(oa_status);
oa_status oa_last_status(void);
extern const oa_allocator oa_null_allocator;
extern const oa_allocator oa_default_mem_alloc;
extern const oa_allocator oa_large_cap_mem_alloc;
extern const oa_allocator oa_const_mem_alloc;
extern const oa_allocator oa_high_bw_mem_alloc;
extern const oa_allocator oa_low_lat_mem_alloc;
extern const oa_allocator oa_cgroup_mem_alloc;
extern const oa_allocator oa_pteam_mem_alloc;
extern const oa_allocator oa_thread_mem_alloc;
extern const oa_allocator oa_pinned_mem_alloc;
oa_status oa_space_of_nodes(size_t, const int *, oa_space *);
oa_status oa_create_allocator(oa_space, size_t, const struct oa_trait *, oa_allocator *);
oa_status oa_create_buffer_allocator(void *, size_t, size_t, const struct oa_trait *,
                                     oa_allocator *);
oa_status oa_create_file_allocator(const char *, size_t, size_t, const struct oa_trait *,
                                   oa_allocator *);
oa_status oa_destroy_allocator(oa_allocator);
oa_status oa_set_default_allocator(oa_allocator);
oa_allocator oa_get_default_allocator(void);
void *oa_alloc(size_t, oa_allocator);
void *oa_aligned_alloc(size_t, size_t, oa_allocator);
void *oa_calloc(size_t, size_t, oa_allocator);
void *oa_aligned_calloc(size_t, size_t, size_t, oa_allocator);
void *oa_realloc(void *, size_t, oa_allocator);
void oa_free(void *);
size_t oa_usable_size(const void *);
oa_allocator oa_owner(const void *);
oa_status oa_block_nodes(const void *, size_t, size_t *);
oa_status oa_move(void *, oa_space);
void oa_trim(void);
oa_status oa_set_allocator_name(oa_allocator, const char *);
oa_status oa_get_allocator_name(oa_allocator, char *, size_t);
oa_status oa_start_counting(void);
oa_status oa_get_counter(oa_allocator, int, uint64_t *);
oa_status oa_get_peak_nodes(oa_allocator, size_t, size_t *);
int oa_gpu_count(enum oa_gpu_driver);
const char *oa_gpu_absence(enum oa_gpu_driver);
oa_status oa_gpu_space(enum oa_gpu_driver, int, enum oa_gpu_memory, oa_space *);
size_t oa_gpu_reserved(oa_space);
void *oa_gpu_alloc_async(size_t, oa_allocator, void *);
oa_status oa_gpu_free_async(void *, void *);
// NOLINTEND(readability-redundant-declaration)
