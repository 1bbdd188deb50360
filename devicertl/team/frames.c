/* A thread's first slot is in shared memory: a large one for the thread that runs the serial code,
 * whose variables all workers read, and an equal share of the rest for each of the others. A frame
 * that does not fit there goes to the slots of memory/stack.h. Each part is in order by itself. */
#include "team/frames.h"

#include "base/message.h"
#include "base/numbers.h"
#include "team/threads.h"

enum { UNIT = 16, INITIAL_UNITS = 64, OTHER_UNITS = 256 };

static OA_TEAM_SHARED _Alignas(UNIT) char first_slots[INITIAL_UNITS + OTHER_UNITS][UNIT];

/* The units in use: the initial thread's, and then those of each thread that has a share. */
static OA_TEAM_SHARED uint8_t tops[1 + OTHER_UNITS];

struct first_slot {
    uint32_t top, start, units;
};

static struct first_slot own_first_slot(void)
{
    uint32_t thread = oa_thread_index();
    if (thread == oa_initial_thread())
        return (struct first_slot){0, 0, INITIAL_UNITS};
    uint32_t units = OTHER_UNITS / oa_block_size();
    return (struct first_slot){1 + thread, INITIAL_UNITS + thread * units, units};
}

/* Even an empty frame has an address of its own. */
static size_t units_for(size_t size)
{
    return size == 0 ? 1 : (size - 1) / UNIT + 1;
}

OA_INLINE void oa_frames_start(void)
{
    if (oa_thread_index() == 0)
        tops[0] = 0;
    if (oa_thread_index() < OTHER_UNITS)
        tops[1 + oa_thread_index()] = 0;
}

static OA_OUTLINE void *push_further(size_t size)
{
    void *frame = size <= SIZE_MAX - UNIT
                      ? oa_stack_push(&oa_thread_state()->stack, units_for(size) * UNIT)
                      : NULL;
    if (!frame)
        oa_stop_for_memory(size);
    return frame;
}

void *oa_frame_push(size_t size)
{
    struct first_slot slot = own_first_slot();
    if (slot.units == 0 || units_for(size) > slot.units - tops[slot.top])
        return push_further(size);
    uint32_t unit = slot.start + tops[slot.top];
    tops[slot.top] += units_for(size);
    return (void *)first_slots[unit];
}

void oa_frame_pop(void *frame, size_t size)
{
    const void *first = (void *)first_slots;
    if ((uintptr_t)frame - (uintptr_t)first < sizeof first_slots)
        tops[own_first_slot().top] -= units_for(size);
    else
        oa_stack_pop(&oa_thread_if_any()->stack, units_for(size) * UNIT);
}
