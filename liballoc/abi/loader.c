/* How ompalloc learns of each library that is loaded.
 *
 * glibc's start files give every object an _init function, which calls __gmon_start__ if anything
 * defines it. That was meant for gprof. It comes after relocation and before the constructors, and
 * needs no wrapper around dlopen. */
#include <errno.h>
#include <ompalloc.h>

#include "base/bits.h"
#include "machine/linking.h"

/* The malloc libraries ask the loader to start them first, but only one library can have that, and
 * before glibc 2.34 it is libpthread. They are then started here, still ahead of all constructors.
 */
OA_PUBLIC void oa_private_malloc_take_over(void) __attribute__((weak));

/* The first call may come before any constructor, so a build with a sanitizer starts that here. */
#if defined(__SANITIZE_THREAD__) && defined(__clang__)
#define START_SANITIZER __tsan_init
#define UNSANITIZED __attribute__((disable_sanitizer_instrumentation))
#elif defined(__SANITIZE_THREAD__)
#define START_SANITIZER __tsan_init
#elif defined(__SANITIZE_ADDRESS__)
#define START_SANITIZER __asan_init
#endif
#ifndef UNSANITIZED
#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))
#endif

OA_PUBLIC UNSANITIZED void __gmon_start__(void)
{
#ifdef START_SANITIZER
    void START_SANITIZER(void);
    START_SANITIZER();
#endif
    oa_linking_add(OA_CALLER);
    /* The C library sets this name when it starts. */
    if (oa_private_malloc_take_over && *program_invocation_name)
        oa_private_malloc_take_over();
}

__attribute__((constructor)) static void at_load(void)
{
    oa_linking_reclaim(__gmon_start__);
}
