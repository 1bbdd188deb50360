#include "unit/unit.h"

#include <string.h>

#include "cpu.h"
#include "memory/pool.h"
#include "memory/stack.h"

static void release(struct oa_sharing_stack *stack)
{
    for (void *slot; (slot = oa_stack_dismantle(stack));)
        oa_pool_free_alone(slot);
}

TEST(a_slot_holds_many_frames_and_a_large_frame_gets_its_own)
{
    struct oa_sharing_stack stack = {0};
    start_pool(MIB);
    char *first = oa_stack_push(&stack, 16);
    for (size_t used = 16; used < OA_DEFAULT_SLOT_SIZE; used += 16)
        CHECK(oa_stack_push(&stack, 16) == first + used);
    CHECK(!stack.first->later && oa_stack_push(&stack, 44000));
    CHECK(stack.current == stack.first->later && stack.current->size == 44000);
    release(&stack);
    check_pool_is_empty();
}

TEST(overflow_reuses_the_first_slot_that_fits_and_frees_those_before_it)
{
    static const size_t sizes[] = {OA_DEFAULT_SLOT_SIZE, 1024, 2048, 8192, 4096};
    struct oa_slot *slots[COUNT(sizes)];
    struct oa_sharing_stack stack = {0};
    start_pool(MIB);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        CHECK(oa_stack_push(&stack, sizes[i]));
        slots[i] = stack.current;
    }
    for (size_t i = COUNT(sizes) - 1; i > 0; i--)
        oa_stack_pop(&stack, sizes[i]);
    CHECK(oa_stack_push(&stack, 4096) == slots[3]->frames);
    CHECK(!oa_pool_size_of(slots[1]) && !oa_pool_size_of(slots[2]) && slots[3]->later == slots[4]);
    oa_stack_pop(&stack, 4096);
    CHECK(stack.current == slots[0]);
    release(&stack);
    check_pool_is_empty();
}

TEST(a_frame_that_finds_no_room_leaves_the_stack_whole)
{
    struct oa_sharing_stack stack = {0};
    start_pool(MIB);
    char *frame = oa_stack_push(&stack, 32);
    CHECK(!oa_stack_push(&stack, MIB) && !oa_stack_push(&stack, SIZE_MAX - 15));
    CHECK(oa_stack_push(&stack, 16) == frame + 32);
    release(&stack);
    check_pool_is_empty();
}

static void descend(struct oa_sharing_stack *stack, uint32_t seed, int depth)
{
    for (int i = 0; i < 2 && depth > 0; i++) {
        seed = seed * 1664525 + 1013904223;
        size_t size = 16 + ((seed >> 12) % (seed >> 30 ? 8 : 900)) * 16;
        unsigned char *frame = oa_stack_push(stack, size);
        CHECK(frame && (uintptr_t)frame % 16 == 0);
        memset(frame, depth, size);
        descend(stack, seed + 1, depth - 1);
        CHECK(*frame == depth && memcmp(frame, frame + 1, size - 1) == 0);
        oa_stack_pop(stack, size);
    }
}

static void use_a_stack(unsigned thread)
{
    struct oa_sharing_stack stack = {0};
    descend(&stack, thread, 10);
    CHECK(!stack.current);
    release(&stack);
}

TEST(the_stacks_of_many_threads_keep_their_frames)
{
    start_pool(16 * MIB);
    run_team(8, 1, use_a_stack);
    check_pool_is_empty();
}
