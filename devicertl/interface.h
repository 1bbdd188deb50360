/* What the host's offload runtime and the device runtime share. Addresses in these records are the
 * device's, so they are integers. The header is private, but a program carries the device runtime
 * that it was linked with: a change of layout needs a new OA_DEVICE_INTERFACE_VERSION. */
#ifndef OA_DEVICERTL_INTERFACE_H
#define OA_DEVICERTL_INTERFACE_H

#include <ompalloc/descriptor.h>

/* ---- Fixed by clang 22 ---- */

enum { OA_MODE_GENERIC = 1, OA_MODE_SPMD = 2 }; /* both: a generic kernel converted to SPMD */

/* The constant KERNEL_kernel_environment. A bound of 0 or -1 is unknown. */
struct oa_kernel_environment {
    uint8_t use_state_machine, may_nest, mode;
    int32_t min_threads, max_threads, min_teams, max_teams;
    int32_t reduction_size, reduction_records;
    uint64_t location, dynamic_environment;
};

/* A kernel's first argument points to this if reduction_size is not zero. */
struct oa_launch_environment {
    uint32_t counters[2]; /* zero at each launch */
    uint64_t buffer;      /* reduction_size * reduction_records bytes, which need no clearing */
};

/* The host writes it when it loads an image. */
#define OA_DEVICE_ENVIRONMENT_SYMBOL "__omp_rtl_device_environment"
struct oa_device_environment {
    uint32_t debug, device_count, device_number, dynamic_shared_size;
    uint64_t clock_hz;                       /* of AMD's real-time counter; NVIDIA's counts ns */
    uint64_t indirect_table, indirect_count; /* pairs {host, device address}, sorted by the first */
    uint64_t hardware_parallelism;
};

/* An image that flang has linked has this variable. */
#define OA_DEVICE_FLANG_SYMBOL "__ompalloc_device_flang"

/* ---- Host devices ---- */

/* A kernel's first argument points to this on a host device. flang compiles a region for the CPU as
 * it does for a GPU, as the code of one team, so the host calls it once for each. */
struct oa_host_league {
    int32_t num_teams;    /* the clause; 0 without it, and -1 without a `teams` construct */
    int32_t thread_limit; /* the least of the clauses that bound a team, or at most 0 */
    uint32_t team;        /* of this call */
    uint32_t teams;       /* zero until the kernel, in its first call, has chosen it */
};

#define OA_ORDERED_REFUSAL                                                                         \
    "flang 22 drops the `ordered` clause in a target region, so the order cannot be kept; give "   \
    "that parallel region num_threads(1)"

/* ---- The global pool ---- */

#define OA_DEVICE_POOL_DEFAULT_SIZE (UINT64_C(256) << 20)
#define OA_DEVICE_POOL_MIN_SIZE (UINT64_C(1) << 20)
#define OA_DEVICE_POOL_MAX_SIZE (UINT64_C(1) << 40)
#define OA_DEVICE_POOL_ALIGNMENT 4096

/* The host reserves the pool only for an image that defines a symbol, local or not, whose name
 * starts with this. Only the code that takes memory from the pool refers to such a symbol. */
#define OA_DEVICE_POOL_MARKER "__ompalloc_pool_"

/* A pool is empty when this many bytes at its start are zero. The rest needs no clearing. */
static inline uint64_t oa_device_pool_records_size(uint64_t pool_size)
{
    return (pool_size / 64 / OA_DEVICE_POOL_ALIGNMENT + 1) * OA_DEVICE_POOL_ALIGNMENT;
}

/* ---- Allocators made on the host ---- */

/* The handle with index I is at [I % OA_MIRROR_CHUNK] of chunk I / OA_MIRROR_CHUNK. Only users'
 * handles are mirrored. Chunks start as zeros and never move, since running kernels count in them.
 * The host writes an entry only when its handle changes: whole, with `used` zero, and with handle
 * zero once the allocator is destroyed. */
enum { OA_MIRROR_CHUNK = 1024, OA_MIRROR_CHUNKS = (1 << OA_HANDLE_INDEX_BITS) / OA_MIRROR_CHUNK };

struct oa_mirrored_allocator {
    struct oa_descriptor descriptor;
    uint64_t used; /* of pool_size, on this device */
    uint64_t reserved;
};

/* ---- Text from kernels ---- */

/* A record is a sequence of 8-byte words:
 *
 *     its length in words, this one included, plus its kind times 2^32;
 *     the format, as a string;
 *     one item for each `*` and each conversion but %%, in order.
 *
 * A string has its NUL and is padded to whole words. The item of %s is a string, already cut to
 * the precision; of %a, %e, %f and %g a double; and of the rest an integer, of which only the low
 * 32 bits count unless it is %p or has l, ll, j, z or t. The conversions are
 * "diouxXcspaAeEfFgG". At anything else, %n and L included, the items end, and the rest of the
 * format is plain text. */
enum oa_record_kind {
    OA_RECORD_PRINTF = 1,  /* for stdout, as it is */
    OA_RECORD_MESSAGE = 2, /* one line for stderr, which lacks "ompalloc: " and the line end */
    OA_RECORD_EXIT = 3 /* as a stop: a word with the program's status, and then a message or "" */
};

enum { OA_STOP_WORDS = 128, OA_RING_WORDS = 1 << 17 };

/* Pinned host memory that the device can reach, so that it outlives a trap. It starts as zeros.
 *
 * The ring holds word N at [N % OA_RING_WORDS], so a record may wrap. A kernel raises `reserved`,
 * writes its record, and stores the first word last, with release order. After a kernel, the host
 * prints records from `consumed` on until a first word is zero, clears their words, and then
 * raises `consumed` with release order. */
struct oa_device_mailbox {
    uint64_t reserved, consumed;
    uint64_t dropped; /* records that found the ring full; only ever rises */
    uint64_t stop_claimed;
    uint64_t stop[OA_STOP_WORDS]; /* unless [0] is zero, a message on why a kernel trapped */
    uint64_t ring[OA_RING_WORDS];
    uint64_t clock_origin; /* the device's clock when a kernel first asked for the time */
    char uid[64];          /* the device's, which the host writes */
};

/* ---- The root of it all ---- */

enum { OA_DEVICE_INTERFACE_VERSION = 1 };

/* An image that lacks this symbol has another device runtime. The host reads `version`, refuses an
 * image that has another one, and writes the whole record before the first launch. All images on a
 * device get the same addresses, so one may free what another allocated. */
#define OA_DEVICE_SERVICES_SYMBOL "__ompalloc_device_services"
struct oa_device_services {
    uint64_t version;
    uint64_t pool, pool_size; /* zero if there is none */
    uint64_t mirror;          /* OA_MIRROR_CHUNKS addresses of chunks, zero where there is none */
    uint64_t mailbox;
};

_Static_assert(sizeof(struct oa_kernel_environment) == 48 &&
                   sizeof(struct oa_launch_environment) == 16 &&
                   sizeof(struct oa_device_environment) == 48 &&
                   sizeof(struct oa_mirrored_allocator) == 64 &&
                   offsetof(struct oa_device_mailbox, ring) == 32 + 8 * OA_STOP_WORDS &&
                   sizeof(struct oa_device_services) == 40,
               "these records have one layout on every target");

#endif
