/* The OpenMP runtime in this process, if there is one. ompalloc links to none, and asks only what
 * a runtime alone can know: which task and team the caller is in.
 *
 * Nothing here may be called while libomp is starting, when it calls ompalloc itself. */
#ifndef OA_MACHINE_OPENMP_H
#define OA_MACHINE_OPENMP_H

#include <stdbool.h>
#include <stdint.h>

struct oa_runtime {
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
};

/* NULL if none is loaded. The first looks again if libraries have come since the last look; the
 * second is quick, and gives what the first has found. */
const struct oa_runtime *oa_runtime_find(void);
const struct oa_runtime *oa_runtime_found(void);

/* The runtime's default-allocator variable, which it scopes by implicit task. Needs is_replaced. */
uint64_t oa_runtime_get_variable(void);
void oa_runtime_set_variable(uint64_t value);

/* The runtime's own definition of a symbol that ompalloc exports too, or NULL. */
void *oa_runtime_symbol(const char *name);

/* The file whose omp_alloc the program gets instead of ompalloc's, or NULL. */
const char *oa_runtime_bypass(void);

/* True if libompalloc was loaded for the sake of its own libomptarget, and nothing else links it.
 */
bool oa_only_offload_needs_us(void);

/* True if CODE belongs to an OpenMP runtime. */
bool oa_runtime_contains(const void *code);

#endif
