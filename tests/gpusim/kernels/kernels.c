/* Kernels for the cases in ../cases/, right and wrong. They use no runtime. */
#include <gpuintrin.h>
#include <stdarg.h>

#define KERNEL(name) __gpu_kernel void name(uint64_t *data)
#define SHARED static __gpu_local __attribute__((loader_uninitialized))
#define THREAD __gpu_thread_id(0)
#define LANE __gpu_lane_id()

/* Nothing else shares these words, so relaxed order does wherever no lock is meant. */
static uint64_t peek(uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

static uint64_t add(uint64_t *word, uint64_t amount)
{
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

static void lock(uint64_t *word)
{
    while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE))
        __gpu_thread_suspend();
}

static void unlock(uint64_t *word)
{
    __atomic_store_n(word, 0, __ATOMIC_RELEASE);
}

/* ---- Races ---- */

KERNEL(count_without_a_lock)
{
    data[0]++;
}

KERNEL(count_in_one_lane_without_a_lock)
{
    if (LANE == 0)
        data[0]++;
}

KERNEL(count_in_one_lane_with_a_lock)
{
    if (LANE != 0)
        return;
    lock(&data[1]);
    data[0]++;
    unlock(&data[1]);
}

KERNEL(count_in_all_lanes_with_a_lock)
{
    lock(&data[1]);
    data[0]++;
    unlock(&data[1]);
}

KERNEL(take_tickets)
{
    data[1 + add(&data[0], 1)] = __gpu_block_id(0) * __gpu_num_threads(0) + THREAD;
}

KERNEL(use_atomics)
{
    SHARED uint64_t word;
    add(&data[0], peek(&data[1]));
    if (LANE == 0)
        __atomic_store_n(&data[2], add((uint64_t *)&word, 1), __ATOMIC_RELAXED);
}

/* ---- Masks ---- */

__attribute__((noinline)) static uint64_t mask_in_a_call(void)
{
    return __gpu_lane_mask();
}

KERNEL(record_masks)
{
    uint64_t *own = &data[8 * (uint64_t)THREAD];
    own[0] = __gpu_lane_mask();
    if (LANE % 2) {
        add(&own[7], 1);
        own[1] = mask_in_a_call();
        add(&own[7], 2);
    } else {
        own[1] = ~mask_in_a_call();
    }
    own[2] = __gpu_lane_mask();
    for (uint32_t round = 0; round < LANE % 4 + peek(&own[6]); round++)
        own[3] = __gpu_lane_mask();
    own[4] = __gpu_lane_mask();
    if (LANE < 3)
        return;
    own[5] = __gpu_lane_mask();
}

KERNEL(exchange_values)
{
    uint64_t *own = &data[8 * (uint64_t)THREAD], all = __gpu_lane_mask();
    own[0] =
        __gpu_shuffle_idx_u32(all, (LANE + 1) % __gpu_num_lanes(), 100 + LANE, __gpu_num_lanes());
    own[1] = __gpu_ballot(all, LANE % 4 == 0);
    own[2] = __gpu_match_any_u32(all, LANE / 8);
    own[3] = __gpu_shuffle_idx_u32(all, 1, LANE, 8);
    if (LANE >= 5)
        own[4] = __gpu_read_first_lane_u32(__gpu_lane_mask(), LANE);
}

/* ---- Deadlocks ---- */

KERNEL(wait_for_a_neighbour)
{
    if (LANE == 0)
        while (!peek(&data[0]))
            continue;
    add(&data[0], 1);
}

KERNEL(count_while_waiting)
{
    uint64_t rounds = 0;
    while (!peek(&data[0]) && rounds != data[1])
        rounds++;
    data[2] = rounds;
}

KERNEL(wait_for_all_teams)
{
    add(&data[0], 1);
    while (peek(&data[0]) < __gpu_num_blocks(0))
        continue;
}

KERNEL(leave_before_the_barrier)
{
    if (THREAD >= 64)
        return;
    add(&data[0], 1);
    __gpu_sync_threads();
    data[1 + THREAD] = peek(&data[0]);
}

/* ---- Memory ---- */

KERNEL(share_within_a_team)
{
    SHARED uint64_t word;
    uint64_t *own = &data[2 * (uint64_t)__gpu_block_id(0)];
    if (THREAD == 0) {
        own[0] = word;
        word = 1000 + __gpu_block_id(0);
    }
    __gpu_sync_threads();
    if (THREAD == __gpu_num_threads(0) - 1)
        own[1] = word;
}

KERNEL(read_the_address)
{
    data[1] = *(uint64_t *)data[0];
}

KERNEL(read_past_shared_memory)
{
    SHARED volatile uint64_t words[4];
    data[1] = words[data[0]];
}

KERNEL(read_another_stack)
{
    uint64_t local = 7;
    if (THREAD == 0)
        data[0] = (uintptr_t)&local;
    __gpu_sync_threads();
    add(&data[1], *(uint64_t *)data[0]); // NOLINT(clang-analyzer-core.StackAddressEscape)
    __gpu_sync_threads();
}

KERNEL(add_on_the_stack)
{
    uint64_t local = 7;
    *(volatile uint64_t *)&data[0] = (uintptr_t)&local;
    add((uint64_t *)*(volatile uint64_t *)&data[0], 1);
    data[1] = local; // NOLINT(clang-analyzer-core.StackAddressEscape)
}

static uint64_t descend(uint64_t depth)
{
    volatile uint64_t kept = depth;
    return depth ? descend(depth - 1) + kept : 0;
}

KERNEL(recurse)
{
    data[1] = descend(data[0]);
}

KERNEL(trap)
{
    if (THREAD == data[0])
        __builtin_trap();
}

__attribute__((noinline)) uint64_t sum_of(int count, ...)
{
    va_list terms;
    va_start(terms, count);
    uint64_t sum = va_arg(terms, int);
    while (--count)
        sum += (uint64_t)va_arg(terms, double);
    va_end(terms);
    return sum;
}

KERNEL(call_a_variadic_function)
{
    data[1] = sum_of(3, (int)data[0], 20.0, 300.0);
}

#ifdef __NVPTX__
int vprintf(const char *format, void *arguments);

KERNEL(print)
{
    struct {
        int width, number;
        const char *text;
        char letter;
        double real;
        long large;
    } arguments = {4, -7, "text", 'c', 2.5, 1L << 40};
    data[0] = vprintf("%*d|%.2s|%c|%.2f|%ld|100%%|%n\n", &arguments);
}

KERNEL(wait_for_a_lane_at_the_barrier)
{
    if (LANE == data[0])
        __nvvm_barrier_sync(0);
    else
        __nvvm_bar_warp_sync(~0U);
}

KERNEL(meet_in_two_warps)
{
    if (THREAD < 64) {
        add(&data[0], 1);
        __nvvm_barrier_sync_cnt(1, 64);
        data[1 + THREAD] = peek(&data[0]);
    }
    __nvvm_barrier_sync(0);
}

KERNEL(calculate)
{
    double *numbers = (double *)data, one = numbers[0], three = numbers[1];
    numbers[2] = __nvvm_div_rp_d(one, three) - __nvvm_div_rm_d(one, three);
    numbers[3] = __nvvm_d2f_rz(one / three);
    data[4] = __nvvm_d2i_rn(-2.5 * one);
    data[5] = __nvvm_d2ui_rz(1e30 * one);
    data[6] = __nvvm_mulhi_ll(-(int64_t)three, 1L << 62);
    data[7] = __nvvm_d2i_hi(one);
}

KERNEL(give_a_foreign_mask)
{
    __nvvm_bar_warp_sync(data[0]);
}
#endif
