/* How ompalloc learns of each library that is loaded.
 *
 * glibc's start files give every object an _init function, which calls __gmon_start__ if anything
 * defines it. That was meant for gprof. It comes after relocation and before the constructors, and
 * needs no wrapper around dlopen. */
#include <ompalloc.h>

#include "base/bits.h"
#include "machine/linking.h"

OA_PUBLIC void __gmon_start__(void)
{
    oa_linking_add(OA_CALLER);
}

__attribute__((constructor)) static void at_load(void)
{
    oa_linking_reclaim(__gmon_start__);
}
