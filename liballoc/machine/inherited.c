/* A constructor would come too late: under OMP_PROC_BIND, libgomp's may run first and bind the main
 * thread to one core. The dynamic loader calls the resolver of an indirect function while it
 * relocates, which is before any constructor. Other libraries may not be relocated by then, so the
 * resolver calls nothing. */
#include "machine/inherited.h"

#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define SYSTEM_CALL(number, a, b, c)                                                               \
    do {                                                                                           \
        long result = (number);                                                                    \
        __asm__ volatile("xor %%r10d, %%r10d; xor %%r8d, %%r8d; syscall"                           \
                         : "+a"(result)                                                            \
                         : "D"((long)(a)), "S"((long)(b)), "d"((long)(c))                          \
                         : "rcx", "r8", "r10", "r11", "cc", "memory");                             \
    } while (0)
#elif defined(__aarch64__)
#define SYSTEM_CALL(number, a, b, c)                                                               \
    __asm__ volatile("mov x8, %0; mov x0, %1; mov x1, %2; mov x2, %3; mov x3, 0; mov x4, 0; svc 0" \
                     :                                                                             \
                     : "r"((long)(number)), "r"((long)(a)), "r"((long)(b)), "r"((long)(c))         \
                     : "x0", "x1", "x2", "x3", "x4", "x8", "memory")
#else
#define SYSTEM_CALL(number, a, b, c) syscall(number, a, b, c, 0L, 0L)
#endif

static struct oa_inherited inherited;

static const struct oa_inherited *recorded(void)
{
    return &inherited;
}

typedef const struct oa_inherited *getter(void);

/* A sanitizer's runtime has not started either. */
__attribute__((used, no_sanitize("address", "thread", "undefined"))) static getter *record(void)
{
    SYSTEM_CALL(SYS_sched_getaffinity, 0, sizeof inherited.cpus, inherited.cpus);
    SYSTEM_CALL(SYS_get_mempolicy, &inherited.policy_mode, &inherited.policy_nodes,
                OA_NODE_MASK_BITS);
    return recorded;
}

const struct oa_inherited *oa_inherited(void) __attribute__((ifunc("record")));
