#include "malloc/fork.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/bits.h"
#include "base/message.h"

/* Sequentially consistent: each side raises its own count and then reads the other's, so at least
 * one of them sees the other. */
static atomic_uint forks, holders;
static atomic_bool is_child;

/* A driver or a signal handler may fork in the middle of a malloc, and must not wait for itself. */
static OA_THREAD_LOCAL bool is_holder;

bool oa_forks_hold_off(void)
{
    if (atomic_load(&forks) != 0)
        return false;
    atomic_fetch_add(&holders, 1);
    is_holder = true;
    if (atomic_load(&forks) == 0)
        return true;
    oa_forks_allow();
    return false;
}

void oa_forks_allow(void)
{
    is_holder = false;
    atomic_fetch_sub(&holders, 1);
}

static void before_fork(void)
{
    atomic_fetch_add(&forks, 1);
    while (!is_holder && atomic_load(&holders) != 0)
        sched_yield();
}

static void in_parent(void)
{
    atomic_fetch_sub(&forks, 1);
}

static void in_child(void)
{
    atomic_store(&holders, is_holder);
    atomic_store(&forks, 0);
    atomic_store(&is_child, true);
}

void oa_forks_prepare(void)
{
    if (pthread_atfork(before_fork, in_parent, in_child) != 0)
        oa_warn("no memory for fork handlers; a program with threads must not fork");
}

bool oa_is_forked_child(void)
{
    return atomic_load(&is_child);
}
