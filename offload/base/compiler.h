/* What clang 22 hands to the offload runtime. The layouts and numbers are the compiler's. */
#ifndef OA_OFFLOAD_BASE_COMPILER_H
#define OA_OFFLOAD_BASE_COMPILER_H

#include <stddef.h>
#include <stdint.h>

/* A directive's place. The text is ";file;function;line;column;;". */
struct oa_location {
    int32_t unused[4];
    const char *text;
};

/* ---- Images ---- */

enum { OA_SYMBOL_VERSION = 1, OA_SYMBOL_OF_OPENMP = 1 };

enum {
    OA_SYMBOL_LINK = 0x1,
    OA_SYMBOL_INDIRECT = 0x8,
    OA_SYMBOL_REQUIRES = 0x10,
    OA_SYMBOL_VIRTUAL_TABLE = 0x20
};

enum { OA_REQUIRES_SHARED_MEMORY = 0x8 };

/* A kernel if its size is zero, and otherwise something that is `declare target`. */
struct oa_symbol {
    uint64_t zero;
    uint16_t version, language;
    uint32_t flags;
    void *host;
    const char *name;
    uint64_t size, requirements;
    void *unused;
};

struct oa_embedded_image {
    const char *start, *end;
    const struct oa_symbol *unused[2];
};

static inline size_t oa_image_size(const struct oa_embedded_image *image)
{
    return image->end > image->start ? (size_t)(image->end - image->start) : 0;
}

/* One for each executable or shared library that has offload code. */
struct oa_binary {
    int32_t image_count;
    const struct oa_embedded_image *images;
    const struct oa_symbol *symbols, *symbols_end;
};

/* ---- Map clauses ---- */

enum {
    OA_MAP_TO = 0x1,
    OA_MAP_FROM = 0x2,
    OA_MAP_ALWAYS = 0x4,
    OA_MAP_DELETE = 0x8,
    OA_MAP_POINTEE = 0x10, /* the base is the address of a pointer, which is to be attached */
    OA_MAP_ARGUMENT = 0x20,
    OA_MAP_RETURN = 0x40, /* use_device_ptr and use_device_addr */
    OA_MAP_PRIVATE = 0x80,
    OA_MAP_LITERAL = 0x100,
    OA_MAP_IMPLICIT = 0x200,
    OA_MAP_CLOSE = 0x400,
    OA_MAP_PRESENT = 0x1000,
    OA_MAP_HOLD = 0x2000,
    OA_MAP_ATTACH = 0x4000,
    OA_MAP_FLAGS = 0x77ff,
    OA_MAP_PARENT_SHIFT = 48 /* the bits from here on are a member's parent, counted from 1 */
};

#define OA_MAP_STRIDED (UINT64_C(1) << 44)

typedef void oa_mapper(void *handle, void *base, void *begin, int64_t size, uint64_t type,
                       const char *name);

/* The list items of one directive. A name is ";expression;file;line;column;;". */
struct oa_clauses {
    uint32_t count;
    void **bases, **begins;
    const int64_t *sizes;
    const uint64_t *types;
    const char **names;  /* NULL without -g */
    oa_mapper **mappers; /* may be NULL */
};

/* One dimension of a strided section. START counts indices, and STRIDE bytes. */
struct oa_stride {
    uint64_t start, count, stride;
};

/* ---- Regions ---- */

enum { OA_REGION_VERSION = 3, OA_REGION_NOWAIT = 0x1 };

struct oa_region_arguments {
    uint32_t version, count;
    void **bases, **begins;
    const int64_t *sizes;
    const uint64_t *types;
    const char **names;
    oa_mapper **mappers;
    uint64_t trip_count, flags;
    uint32_t teams[3], threads[3], group_memory;
};

_Static_assert(sizeof(struct oa_location) == 24 && sizeof(struct oa_symbol) == 56 &&
                   sizeof(struct oa_embedded_image) == 32 && sizeof(struct oa_binary) == 32 &&
                   sizeof(struct oa_region_arguments) == 104,
               "the compiler's layouts");

#endif
