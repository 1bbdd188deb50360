/* Connects each library that is loaded to ompalloc, before its constructors run.
 *
 * With one OpenMP runtime, the dynamic loader does nearly all of that. What is left is to supplant
 * the runtime's allocators for plugins that are opened with RTLD_DEEPBIND (supplant.h).
 *
 * With several, an entry point must know which runtime its caller uses. The return address cannot
 * tell: after a tail call, such as `return omp_alloc(size, omp_null_allocator)`, it lies in whoever
 * called the plugin. So once a second runtime comes, each library's references are bound to gates
 * (gate.h) that name the library's runtime. */
#ifndef OA_MACHINE_LINKING_H
#define OA_MACHINE_LINKING_H

/* The object that holds CODE has been relocated, and its dependencies have been started. The loader
 * lets only one thread at a time get that far. */
void oa_linking_add(const void *code);

/* A program that was built with -pg has a __gmon_start__ of its own, which hides ompalloc's. This
 * gives later libraries HOOK instead, and adds those that are loaded already. */
void oa_linking_reclaim(void (*hook)(void));

#endif
