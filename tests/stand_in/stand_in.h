/* What a test can ask of a stand-in GPU driver, and do to it. None of this counts as a call, needs
 * a context or has to be linked. See docs/stand-ins.md. */
#ifndef TESTS_STAND_IN_H
#define TESTS_STAND_IN_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The exit status of a process that has broken a driver's rule. */
enum { STAND_IN_BROKEN_RULE = 86 };

enum { STAND_IN_ALL_DEVICES = -1, STAND_IN_FOR_EVER = -1 };

enum stand_in_memory {
    STAND_IN_PAGEABLE, /* unknown to the driver */
    STAND_IN_DEVICE,
    STAND_IN_MANAGED, /* on HSA, fine-grained */
    STAND_IN_PINNED,  /* on HSA, a CPU's kernarg and coarse-grained pools */
    STAND_IN_REGISTERED,
    STAND_IN_GLOBAL, /* the variables of a loaded image */
    STAND_IN_MEMORY_KINDS
};

struct stand_in_launch {
    int device;
    uint32_t teams[3], threads[3];
    size_t dynamic_shared_bytes, stack_bytes;
};

/* A call's name has no _v2, and may be a shell pattern: "cuMemAlloc", "hsa_amd_memory_*", "*". */
struct stand_in {
    long (*calls)(const char *name);

    /* The `nth` call from now (1 is the next) gives `code`, and so do later ones, `times` in all.
     * With `times` 0 nothing of that name fails any more. The names "queued copy" and "queued
     * kernel" make work fail when its turn comes. */
    void (*fail)(const char *name, long nth, long times, int code);

    /* Of "memory", "registration", "context" (references to one, or to the HSA runtime), "stream",
     * "event", "signal", "queue", "module", "reader", or "work" that is queued and not done. */
    long (*live)(const char *kind);

    /* Memory of a CPU's pool belongs to no device, so only STAND_IN_ALL_DEVICES counts it. */
    size_t (*bytes)(enum stand_in_memory kind, int device);
    size_t (*peak_bytes)(enum stand_in_memory kind, int device);

    enum stand_in_memory (*kind_at)(const void *address);
    int (*device_at)(const void *address); /* -1 if none owns it */

    /* These reach any memory of the driver's, and do not wait for queued work. */
    void (*read)(void *to, const void *address, size_t size);
    void (*write)(void *address, const void *from, size_t size);

    /* Runs all the queued work that can run. */
    void (*finish)(void);

    struct stand_in_launch (*latest_launch)(void);
};

/* "cuda" or "hsa". NULL if the library path does not lead to that stand-in. */
static inline const struct stand_in *stand_in_open(const char *driver)
{
    const char *name = strcmp(driver, "cuda") == 0 ? "libcuda.so.1" : "libhsa-runtime64.so.1";
    void *library = dlopen(name, RTLD_NOW);
    return library ? (const struct stand_in *)dlsym(library, "stand_in_control") : NULL;
}

#endif
