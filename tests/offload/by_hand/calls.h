/* The offload runtime's ABI, called as clang's generated code calls it. These tests need neither
 * clang nor libomp, and can say what no compiler would. */
#ifndef TESTS_OFFLOAD_CALLS_H
#define TESTS_OFFLOAD_CALLS_H

#include <stdint.h>

#include "support/case.h"
#include "support/process.h"

enum {
    TO = 0x1,
    FROM = 0x2,
    ALWAYS = 0x4,
    DELETE = 0x8,
    ARGUMENT = 0x20,
    LITERAL = 0x100,
    IMPLICIT = 0x200,
    PRESENT = 0x1000,
    HOLD = 0x2000
};

enum { MOST_ITEMS = 1100 };

struct items {
    int32_t count;
    void *bases[MOST_ITEMS], *begins[MOST_ITEMS];
    int64_t sizes[MOST_ITEMS], types[MOST_ITEMS];
};

struct entry {
    uint64_t zero;
    uint16_t version, kind;
    uint32_t flags;
    void *address;
    const char *name;
    uint64_t size, data;
    void *spare;
};

struct image {
    char *start, *end;
    struct entry *entries, *entries_end;
};

struct binary {
    int32_t image_count;
    struct image *images;
    struct entry *entries, *entries_end;
};

/* The host's side of image.c. */
extern char add_one_marker, call_back_marker;
extern long counter;

/* Describes ./image.so, for a test to spoil or to register. */
struct binary *read_binary(void);

void add_item(struct items *items, void *begin, size_t size, int64_t type);

/* The result lasts until the calling thread's next call. */
struct items *one_item(void *begin, size_t size, int64_t type);

/* All on device 0. */
void enter_data(struct items *items);
void exit_data(struct items *items);
void update_data(struct items *items);
int run_region(void *marker, struct items *items, uint32_t version);

void __tgt_register_lib(struct binary *binary);
int __tgt_get_num_devices(void);
void *omp_get_mapped_ptr(const void *pointer, int device);
void *omp_target_alloc(size_t size, int device);
void omp_target_free(void *block, int device);
int omp_target_associate_ptr(const void *host, const void *buffer, size_t size, size_t offset,
                             int device);
int omp_target_disassociate_ptr(const void *host, int device);

#endif
