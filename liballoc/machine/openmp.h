/* The OpenMP runtimes in this process. There may be none, or several: each Python wheel brings its
 * own. ompalloc links to none, and asks only what a runtime alone can know: which task and team the
 * caller is in. linking.h explains how a call is matched with its runtime.
 *
 * No runtime may be called while it is starting, when libomp calls ompalloc itself. */
#ifndef OA_MACHINE_OPENMP_H
#define OA_MACHINE_OPENMP_H

#include <stdbool.h>
#include <stdint.h>

#include "machine/object.h"

enum { OA_MAX_RUNTIMES = 32 };

/* A runtime that has become known stays loaded, and its record never changes. */
struct oa_runtime {
    unsigned number; /* from zero, in the order in which they became known */
    struct oa_object object;
    bool is_libomp;

    /* The program's allocator calls reach ompalloc, so the runtime never reads its own
     * default-allocator variable and that may hold anything. */
    bool is_replaced;

    int (*get_level)(void);
    int (*in_parallel)(void);
    int (*get_num_threads)(void);
    int (*get_ancestor_thread_num)(int level);
    int (*get_team_num)(void);
    int (*get_initial_device)(void);
    int (*get_default_device)(void);
    void (*end_serial_region)(void *location, int thread); /* only libomp's */
};

/* ---- The caller's runtime ---- */

/* NULL if there is none. While none is known, the first looks among the libraries that have come
 * since its last look, and so may enter the dynamic loader. The second never does. */
const struct oa_runtime *oa_runtime_find(void);
const struct oa_runtime *oa_runtime_found(void);

/* Like oa_runtime_find, for a call that only libomp defines. */
const struct oa_runtime *oa_runtime_find_libomp(void);

/* The runtime's default-allocator variable, which it scopes by implicit task. Needs is_replaced. */
uint64_t oa_runtime_get_variable(const struct oa_runtime *runtime);
void oa_runtime_set_variable(const struct oa_runtime *runtime, uint64_t value);

/* ---- All runtimes ---- */

unsigned oa_runtime_count(void);
const struct oa_runtime *oa_runtime_numbered(unsigned number);

/* Makes the runtime known, which may enter the dynamic loader. NULL if OBJECT is no runtime. */
const struct oa_runtime *oa_runtime_of_object(const struct oa_object *object);

/* True if CODE belongs to an OpenMP runtime. */
bool oa_runtime_contains(const void *code);

/* ---- Who comes first ---- */

/* The file whose omp_alloc the program gets instead of ompalloc's, or NULL. */
const char *oa_runtime_bypass(void);

/* True if OBJECT links libompalloc, and no runtime ahead of it. */
bool oa_links_ompalloc_first(const struct oa_object *object);

/* True if libompalloc was loaded for its own libomptarget, and nothing else links it. */
bool oa_only_offload_needs_us(void);

#endif
