#include "malloc/slow.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "malloc/callers.h"
#include "malloc/fork.h"
#include "malloc/next.h"

struct oa_malloc_choice oa_malloc_choice = {.allocator = UINT64_MAX, .default_memory = UINT64_MAX};

/* Stored with release and loaded with acquire, so that the choice is seen with it. */
static atomic_bool is_serving;

static OA_THREAD_LOCAL bool is_on_slow_path;
static OA_THREAD_LOCAL unsigned char passed_on; /* counts calls while the heap is not serving */

/* ---- Starting ---- */

void oa_malloc_serve(const struct oa_malloc_settings *settings)
{
    /* Relaxed, each: see oa_malloc_allocator_for. */
    struct oa_malloc_choice *choice = &oa_malloc_choice;
    atomic_store_explicit(&choice->min_size, settings->min_size, memory_order_relaxed);
    atomic_store_explicit(&choice->default_memory, settings->default_memory, memory_order_relaxed);
    atomic_store_explicit(&choice->allocator, settings->allocator, memory_order_relaxed);
    atomic_store_explicit(&is_serving, true, memory_order_release);
}

bool oa_malloc_is_serving(void)
{
    return atomic_load_explicit(&is_serving, memory_order_acquire);
}

static bool passes_on(void)
{
    if (OA_LIKELY(oa_malloc_is_serving()))
        return false;
    passed_on++;
    return true;
}

/* A program may wrap the functions, and then they still lead here. If even one does not, it would
 * hand the heap's blocks to another malloc. */
bool oa_malloc_is_reached(void)
{
    /* Volatile, or the compiler may take them for this library's. */
    void *(*volatile programs_malloc)(size_t) = malloc;
    void *(*volatile programs_realloc)(void *, size_t) = realloc;
    void (*volatile programs_free)(void *) = free;
    passed_on = 0;
    void *block = programs_malloc(1);
    bool is_reached = passed_on != 0;
    passed_on = 0;
    void *grown = programs_realloc(block, OA_KIB);
    is_reached &= passed_on != 0;
    passed_on = 0;
    programs_free(grown ? grown : block);
    return is_reached && passed_on != 0;
}

/* ---- Frees that have to wait ---- */

/* The link is not kept in the block, where a check would take it for damage. */
struct waiting_free {
    struct waiting_free *next;
    void *block;
    const void *caller;
};

/* Pushed with release and taken, all at once, with acquire. */
static _Atomic(struct waiting_free *) waiting_frees;

static void free_later(void *block, const void *caller)
{
    struct waiting_free *waiting = oa_next_alloc(sizeof *waiting, 1, false);
    if (!waiting)
        return; /* free cannot fail, so with no memory at all the block is lost */
    *waiting = (struct waiting_free){NULL, block, caller};
    while (!atomic_compare_exchange_weak_explicit(&waiting_frees, &waiting->next, waiting,
                                                  memory_order_release, memory_order_relaxed))
        continue;
}

static __attribute__((noinline)) void free_what_waits(void)
{
    struct waiting_free *waiting =
        atomic_exchange_explicit(&waiting_frees, NULL, memory_order_acquire);
    for (struct waiting_free *next; waiting; waiting = next) {
        next = waiting->next;
        oa_private_free(waiting->block, waiting->caller);
        oa_next_free(waiting);
    }
}

/* ---- The way in ---- */

enum oa_admission oa_malloc_enter(const void *caller)
{
    if (OA_UNLIKELY(is_on_slow_path || oa_private_holds_locks()))
        return OA_CLOSED;
    enum oa_caller kind = oa_caller_kind(caller);
    if (OA_UNLIKELY(kind == OA_CALLER_BENEATH ||
                    (kind == OA_CALLER_C_LIBRARY && !oa_forks_hold_off())))
        return OA_CLOSED;
    is_on_slow_path = true;
    /* Relaxed: it is only a hint. */
    if (OA_UNLIKELY(atomic_load_explicit(&waiting_frees, memory_order_relaxed)))
        free_what_waits();
    return kind == OA_CALLER_C_LIBRARY ? OA_ADMITTED_FROM_C_LIBRARY : OA_ADMITTED;
}

void oa_malloc_leave(enum oa_admission admission)
{
    if (admission != OA_CLOSED)
        is_on_slow_path = false;
    if (admission == OA_ADMITTED_FROM_C_LIBRARY)
        oa_forks_allow();
}

/* ---- Blocks ---- */

/* Success leaves errno alone, although system calls may have failed on the way. */
static void *with_errno(void *block, int before)
{
    errno = block ? before : ENOMEM;
    return block;
}

static void *alloc_in_heap(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    oa_allocator allocator = oa_malloc_allocator_for(size);
    void *block = oa_private_alloc(size, alignment, zeroed, allocator, caller);
    if (size <= OA_MEDIUM_MAX && !oa_fast_has_alias(OA_ALIAS_MALLOC)) {
        /* Relaxed: see is_serving. */
        size_t min_size = atomic_load_explicit(&oa_malloc_choice.min_size, memory_order_relaxed);
        oa_private_alias_malloc(oa_malloc_allocator_for(1), min_size > 1 ? min_size - 1 : SIZE_MAX);
    }
    return block;
}

void *oa_malloc_slowly(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    size = oa_max(size, 1);
    /* The alias does not cover small blocks from min_size on. */
    void *block = zeroed && size > OA_SMALL_MAX
                      ? NULL
                      : oa_fast_alloc(size, alignment, oa_malloc_allocator_for(size));
    if (block)
        return zeroed ? memset(block, 0, size) : block;
    int before = errno;
    enum oa_admission admission = passes_on() ? OA_CLOSED : oa_malloc_enter(caller);
    block = admission == OA_CLOSED ? oa_next_alloc(size, alignment, zeroed)
                                   : alloc_in_heap(size, alignment, zeroed, caller);
    oa_malloc_leave(admission);
    return with_errno(block, before);
}

/* For a pointer that is no live block of the heap's. True if it cannot be the next malloc's either,
 * as after a double free, so that ompalloc can name it where the other would crash. */
static bool is_stray(void *pointer)
{
    unsigned char is_resident;
    char *page = (char *)pointer - (uintptr_t)pointer % (size_t)getpagesize();
    return oa_private_manages(pointer) || (mincore(page, 1, &is_resident) != 0 && errno == ENOMEM);
}

void oa_free_slowly(void *block, const void *caller)
{
    const struct oa_extent *slab = oa_page_map_get(block);
    if (!block || (slab && slab->pooled_bin_offset != 0 && oa_fast_free_pooled(slab, block)))
        return;
    int before = errno;
    bool is_owned = slab != NULL;
    enum oa_admission admission = !is_owned && passes_on() ? OA_CLOSED : oa_malloc_enter(caller);
    if (admission != OA_CLOSED && (is_owned || is_stray(block)))
        oa_private_free(block, caller);
    else if (is_owned)
        free_later(block, caller);
    else
        oa_next_free(block);
    oa_malloc_leave(admission);
    errno = before;
}

size_t oa_malloc_size(void *block)
{
    if (oa_private_owns(block))
        return oa_private_usable_size(block);
    return block ? oa_next_size(block) : 0;
}

static void *move_to_heap(void *block, size_t size, const void *caller)
{
    void *moved = oa_private_alloc(size, 1, false, oa_malloc_allocator_for(size), caller);
    if (moved) {
        memcpy(moved, block, oa_min(oa_next_size(block), size));
        oa_next_free(block);
    }
    return moved;
}

static void *move_from_heap(void *block, size_t size, const void *caller)
{
    void *moved = oa_next_alloc(size, 1, false);
    if (moved) {
        memcpy(moved, block, oa_min(oa_private_usable_size(block), size));
        oa_free_slowly(block, caller);
    }
    return moved;
}

void *oa_realloc_slowly(void *block, size_t size, const void *caller)
{
    if (!block)
        return oa_malloc_slowly(size, 1, false, caller);
    if (size == 0) {
        if (!oa_fast_free(block))
            oa_free_slowly(block, caller);
        return NULL;
    }
    int before = errno;
    bool is_owned = oa_private_owns(block);
    enum oa_admission admission = passes_on() ? OA_CLOSED : oa_malloc_enter(caller);
    if (admission == OA_CLOSED)
        block = is_owned ? move_from_heap(block, size, caller) : oa_next_realloc(block, size);
    else if (is_owned || is_stray(block))
        block = oa_private_realloc(block, size, oa_malloc_allocator_for(size), caller);
    else
        block = move_to_heap(block, size, caller);
    oa_malloc_leave(admission);
    return with_errno(block, before);
}
