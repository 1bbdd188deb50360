/* Leaving the binaries of other compilers to their own libomptarget.
 *
 * Every version of LLVM's library gives its symbols the version VERS1.0, and the loader does not
 * ask which file a symbol comes from. So once this library is preloaded, or merely loaded first, it
 * gets the calls of a binary that names libomptarget.so.19.1, whose records it cannot read. Each
 * entry point therefore hands such a call on, to the library that its caller was linked with. */
#ifndef OA_OFFLOAD_ABI_FOREIGN_H
#define OA_OFFLOAD_ABI_FOREIGN_H

#include <stdatomic.h>

#include "base/bits.h"

/* Some binary has registered with another library. Relaxed: set before that binary's code runs. */
extern OA_HIDDEN atomic_bool oa_has_foreign_binaries;

/* The function NAME of the other library that serves the code or data at CALLER, or NULL if this
 * one does. */
void *oa_foreign_entry(const char *name, const void *caller);

/* The same for the binary that is coming or going, so what was learnt of addresses is forgotten. */
void *oa_foreign_registry(const char *name, const void *binary, bool is_coming);

/* The function NAME of the library that a foreign binary has last registered with. */
void *oa_foreign_latest(const char *name);

/* Begins an entry point. The arguments after FUNCTION are its own. */
#define OA_HAND_ON(function, ...)                                                                  \
    do {                                                                                           \
        if (OA_UNLIKELY(atomic_load_explicit(&oa_has_foreign_binaries, memory_order_relaxed)))     \
            OA_HAND_ON_EARLY(function, __VA_ARGS__);                                               \
    } while (0)

/* For one that may be called before its binary has registered. */
#define OA_HAND_ON_EARLY(function, ...)                                                            \
    do {                                                                                           \
        void *theirs = oa_foreign_entry(#function, __builtin_return_address(0));                   \
        if (theirs)                                                                                \
            return ((__typeof__(function) *)theirs)(__VA_ARGS__);                                  \
    } while (0)

#endif
