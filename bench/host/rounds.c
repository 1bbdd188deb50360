/* The timed loops. An operation is one allocation and its free, unless a loop says otherwise. */
#include "draws.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

enum { ROUND_LENGTH = 4096, SMALL_PAGE = 4096, CACHE_LINE = 64 };

INLINE char *write_ends(char *block, size_t size)
{
    block[0] = 1;
    block[size - 1] = 1;
    return block;
}

INLINE char *new_random_block(enum interface interface, struct loop *loop)
{
    size_t size = draw_size(loop);
    return write_ends(allocate(interface, loop->handle, size), size);
}

size_t fill_slots(struct thread *thread)
{
    struct loop loop = begin_loop(thread);
    for (size_t slot = 0; slot < thread->job->live; slot++)
        thread->slots[slot] = new_random_block(thread->job->interface, &loop);
    thread->random = loop.random;
    check_pinned(thread->job);
    return thread->job->live;
}

INLINE size_t pair_round_loop(enum interface interface, struct thread *thread)
{
    uintptr_t handle = thread->job->handle;
    size_t size = thread->job->smallest;
    for (size_t step = 0; step < ROUND_LENGTH; step++)
        release(interface, handle, write_ends(allocate(interface, handle, size), size));
    return ROUND_LENGTH;
}
SPECIALIZE(pair_round)

INLINE size_t replace_blocks(enum interface interface, struct thread *thread, bool zeroed)
{
    struct loop loop = begin_loop(thread);
    char **slots = thread->slots;
    size_t live = thread->job->live;
    for (size_t step = 0; step < ROUND_LENGTH; step++) {
        char **slot = &slots[draw(&loop, live)];
        size_t size = draw_size(&loop);
        release(interface, loop.handle, *slot);
        *slot = write_ends(zeroed ? allocate_zeroed(interface, loop.handle, size)
                                  : allocate(interface, loop.handle, size),
                           size);
    }
    thread->random = loop.random;
    return ROUND_LENGTH;
}

INLINE size_t churn_round_loop(enum interface interface, struct thread *thread)
{
    return replace_blocks(interface, thread, false);
}
SPECIALIZE(churn_round)

INLINE size_t calloc_round_loop(enum interface interface, struct thread *thread)
{
    return replace_blocks(interface, thread, true);
}
SPECIALIZE(calloc_round)

size_t fill_first_bytes(struct thread *thread)
{
    struct loop loop = begin_loop(thread);
    for (size_t slot = 0; slot < thread->job->live; slot++)
        thread->slots[slot] =
            write_ends(allocate(thread->job->interface, loop.handle, draw_size(&loop)), 1);
    thread->random = loop.random;
    return thread->job->live;
}

/* Churn that writes so little of each block that page faults do not hide the allocator's time. */
INLINE size_t first_byte_round_loop(enum interface interface, struct thread *thread)
{
    struct loop loop = begin_loop(thread);
    char **slots = thread->slots;
    size_t live = thread->job->live;
    for (size_t step = 0; step < ROUND_LENGTH; step++) {
        char **slot = &slots[draw(&loop, live)];
        release(interface, loop.handle, *slot);
        *slot = write_ends(allocate(interface, loop.handle, draw_size(&loop)), 1);
    }
    thread->random = loop.random;
    return ROUND_LENGTH;
}
SPECIALIZE(first_byte_round)

struct node {
    struct node *children[2];
};

/* Builds a full binary tree depth first, and frees it the same way, children before their
 * parent. An operation is the life of one node. */
INLINE size_t tree_round_loop(enum interface interface, struct thread *thread)
{
    enum { DEPTH = 16 };
    uintptr_t handle = thread->job->handle;
    size_t size = thread->job->smallest;
    if (size < sizeof(struct node))
        fail("a node needs room for two pointers");
    struct node *path[DEPTH];
    size_t nodes = 0;
    for (size_t length = 0; nodes == 0 || length > 0;) {
        struct node *parent = length > 0 ? path[length - 1] : NULL;
        if (parent && (length == DEPTH || parent->children[1])) {
            length--;
            continue;
        }
        struct node *node = (struct node *)allocate(interface, handle, size);
        *node = (struct node){0};
        if (parent)
            parent->children[parent->children[0] != NULL] = node;
        path[length++] = node;
        nodes++;
    }
    for (size_t length = 1; length > 0;) {
        struct node *node = path[length - 1];
        struct node **child = &node->children[!node->children[0]];
        if (*child) {
            path[length++] = *child;
            *child = NULL;
        } else {
            release(interface, handle, node);
            length--;
        }
    }
    return nodes;
}
SPECIALIZE(tree_round)

/* Appends the smallest size to each string in turn, until all have the largest. An operation is one
 * step of growth. */
INLINE size_t string_round_loop(enum interface interface, struct thread *thread)
{
    uintptr_t handle = thread->job->handle;
    char **slots = thread->slots;
    size_t live = thread->job->live, step = thread->job->smallest, largest = thread->job->largest;
    for (size_t size = step; size <= largest; size += step) {
        for (size_t slot = 0; slot < live; slot++) {
            slots[slot] = reallocate(interface, handle, slots[slot], size);
            write_ends(slots[slot] + size - step, step);
        }
    }
    for (size_t slot = 0; slot < live; slot++) {
        release(interface, handle, slots[slot]);
        slots[slot] = NULL;
    }
    return live * (largest / step);
}
SPECIALIZE(string_round)

INLINE size_t batch_round_loop(enum interface interface, struct thread *thread)
{
    struct loop loop = begin_loop(thread);
    char **slots = thread->slots;
    size_t live = thread->job->live;
    for (size_t slot = 0; slot < live; slot++)
        slots[slot] = new_random_block(interface, &loop);
    for (size_t slot = 0; slot < live; slot++)
        release(interface, loop.handle, slots[slot]);
    thread->random = loop.random;
    return live;
}
SPECIALIZE(batch_round)

/* An operation is one step of growth, with the filling of the new part. */
INLINE size_t realloc_round_loop(enum interface interface, struct thread *thread)
{
    const struct job *job = thread->job;
    char *block = NULL;
    size_t filled = 0;
    size_t steps = 0;
    for (size_t size = job->smallest; size <= job->largest; size += (size + 1) / 2, steps++) {
        block = reallocate(interface, job->handle, block, size);
        memset(block + filled, 1, size - filled);
        filled = size;
    }
    release(interface, job->handle, block);
    return steps;
}
SPECIALIZE(realloc_round)

INLINE size_t scratch_round_loop(enum interface interface, struct thread *thread)
{
    struct loop loop = begin_loop(thread);
    size_t size = draw_size(&loop);
    char *array = allocate(interface, loop.handle, size);
    for (size_t offset = 0; offset < size; offset += SMALL_PAGE)
        array[offset] = 1;
    release(interface, loop.handle, array);
    thread->random = loop.random;
    return 1;
}
SPECIALIZE(scratch_round)

size_t cycle_round(struct thread *thread)
{
    const uintptr_t *handles = thread->job->handles;
    size_t count = thread->job->allocators;
    size_t size = thread->job->smallest;
    size_t steps = count > ROUND_LENGTH ? count : ROUND_LENGTH;
    for (size_t step = 0, turn = 0; step < steps; step++, turn = turn + 1 == count ? 0 : turn + 1) {
        uintptr_t handle = handles[turn];
        omp_free(write_ends(checked(omp_alloc(size, handle)), size), handle);
    }
    return steps;
}

/* An operation is the life of an allocator that serves one block. */
size_t create_round(struct thread *thread)
{
    enum { LIVES = 256 };
    size_t size = thread->job->smallest;
    for (size_t life = 0; life < LIVES; life++) {
        uintptr_t handle = create_allocator(thread->job);
        omp_free(write_ends(checked(omp_alloc(size, handle)), size), handle);
        omp_destroy_allocator(handle);
    }
    return LIVES;
}

/* Blocks cross between the two threads in parcels, so that the queue's own cost is small. */
enum { PARCEL_LENGTH = 256, PARCEL_COUNT = 8 };

static struct parcel {
    /* Stored with release and loaded with acquire: it hands the blocks to the other thread. */
    _Alignas(CACHE_LINE) atomic_bool full;
    char *blocks[PARCEL_LENGTH];
} parcels[PARCEL_COUNT];

/* Relaxed: it publishes nothing, and only lets a waiting thread reach its deadline. */
static atomic_bool queue_closed;

void close_queue(void)
{
    atomic_store_explicit(&queue_closed, true, memory_order_relaxed);
}

static bool await_parcel(struct parcel *parcel, bool full)
{
    while (atomic_load_explicit(&parcel->full, memory_order_acquire) != full) {
        if (atomic_load_explicit(&queue_closed, memory_order_relaxed))
            return false;
        sched_yield();
    }
    return true;
}

INLINE size_t produce_round_loop(enum interface interface, struct thread *thread)
{
    struct loop loop = begin_loop(thread);
    size_t sent = 0;
    for (; sent < PARCEL_COUNT && await_parcel(&parcels[sent], false); sent++) {
        for (size_t place = 0; place < PARCEL_LENGTH; place++)
            parcels[sent].blocks[place] = new_random_block(interface, &loop);
        atomic_store_explicit(&parcels[sent].full, true, memory_order_release);
    }
    thread->random = loop.random;
    return sent * PARCEL_LENGTH;
}
SPECIALIZE(produce_round)

INLINE size_t consume_round_loop(enum interface interface, struct thread *thread)
{
    uintptr_t handle = thread->job->handle;
    size_t taken = 0;
    for (; taken < PARCEL_COUNT && await_parcel(&parcels[taken], true); taken++) {
        for (size_t place = 0; place < PARCEL_LENGTH; place++) {
            char *block = parcels[taken].blocks[place];
            if (block[0] != 1)
                fail("a block changed on its way to the other thread");
            release(interface, handle, block);
        }
        atomic_store_explicit(&parcels[taken].full, false, memory_order_release);
    }
    return taken * PARCEL_LENGTH;
}
SPECIALIZE(consume_round)
