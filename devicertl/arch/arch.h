/* All that the runtime asks of a GPU. A warp is NVIDIA's warp or AMD's wavefront, a lane is a
 * thread in it, and a block runs one team. The files of the runtime are merged and optimised as
 * one, so these calls cost what their instructions do. */
#ifndef OA_DEVICERTL_ARCH_ARCH_H
#define OA_DEVICERTL_ARCH_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__NVPTX__) || defined(__AMDGPU__)
/* One for each team, garbage at its start. A kernel has only those that its code refers to. */
#define OA_TEAM_SHARED __attribute__((address_space(3), loader_uninitialized))
#define OA_CONSTANT __attribute__((address_space(4)))
/* Every program has it, even if nothing refers to it until the optimiser or the host does. */
#define OA_KEPT __attribute__((used, retain))
#define OA_INLINE __attribute__((always_inline))
#else
#define OA_TEAM_SHARED
#define OA_CONSTANT
#define OA_KEPT
#define OA_INLINE
#endif

#define OA_OUTLINE __attribute__((noinline))
#define OA_UNUSED __attribute__((unused))
#define OA_WEAK __attribute__((weak))

/* OpenMPOpt deletes a call that seems to touch only its arguments, if one is a global's address.
 *
 * The runtime has no inline assembly, not even for this. LLVM takes that for a call of unknown
 * code, which may start a parallel region or recurse: kernels then carry the code for nested
 * regions, and on AMD get a stack of 16 KiB for each lane. */
void oa_side_effect(void) __asm__("llvm.sideeffect");
#define OA_KEEP_THE_CALL() oa_side_effect()

/* A bit for each lane. */
#ifdef __NVPTX__
typedef uint32_t oa_lanes;
#else
typedef uint64_t oa_lanes;
#endif

uint32_t oa_thread_index(void);
uint32_t oa_block_size(void);
uint32_t oa_block_index(void);
uint32_t oa_block_count(void);
uint32_t oa_warp_size(void);
uint32_t oa_lane_index(void);

/* The same four in one of three dimensions. Only an ompx_bare kernel has more than one. */
uint32_t oa_grid_thread(int dimension);
uint32_t oa_grid_threads(int dimension);
uint32_t oa_grid_block(int dimension);
uint32_t oa_grid_blocks(int dimension);

/* If so, a lane that waits holds up its whole warp. */
bool oa_lanes_move_in_lockstep(void);

/* Some lanes that are here together: the caller, and in lockstep all that are. */
uint64_t oa_active_lanes(void) __asm__("__kmpc_warp_active_thread_mask");

/* All of LANES make these calls together. Only oa_sync_lanes orders their memory accesses. */
oa_lanes oa_ballot(oa_lanes lanes, bool vote);
uint32_t oa_shuffle(oa_lanes lanes, uint32_t from_lane, uint32_t value);
void oa_sync_lanes(oa_lanes lanes);

/* Waits for the block's threads that have not ended, wherever in the code they call it, and orders
 * their memory accesses. */
void oa_sync_block(void);

/* The same among the block's first COUNT threads, while others may be in oa_sync_block. False if
 * the hardware cannot do that. */
bool oa_sync_first_threads(uint32_t count);

/* A function that is not inlined, and calls no other such, starts with this.
 *
 * When ptxas knows which registers a function uses, it keeps its callers' values in others. The
 * counts then add up along a chain of calls, and every thread of the kernel pays for the longest.
 * After this call it does not know, so the functions of a chain use the same registers in turn. */
void oa_share_registers(void);

void oa_sleep(void);
_Noreturn void oa_trap(void);

/* Whether only the calling thread can reach the address. */
bool oa_is_private(void *address);

uint64_t oa_clock(void);

/* Ticks per second, given what the host has been told by the driver. */
uint64_t oa_clock_rate(uint64_t reported);

/* ---- Atomic operations. Those that change a word return its old value. ---- */

enum oa_order { OA_RELAXED = 0, OA_ACQUIRE = 1, OA_RELEASE = 2, OA_ACQUIRE_RELEASE = 3 };
enum oa_fence_scope { OA_TEAM, OA_DEVICE, OA_SYSTEM };

typedef uint64_t oa_word;

uint64_t oa_load(oa_word *word, enum oa_order order, enum oa_fence_scope scope);
void oa_store(oa_word *word, uint64_t value, enum oa_order order, enum oa_fence_scope scope);
uint64_t oa_add(oa_word *word, uint64_t value, enum oa_order order, enum oa_fence_scope scope);
uint64_t oa_or(oa_word *word, uint64_t value, enum oa_order order, enum oa_fence_scope scope);
uint64_t oa_and(oa_word *word, uint64_t value, enum oa_order order, enum oa_fence_scope scope);

/* It has stored VALUE if it returns EXPECTED. If not, it has acquired nothing. */
uint64_t oa_compare_swap(oa_word *word, uint64_t expected, uint64_t value, enum oa_order order,
                         enum oa_fence_scope scope);

/* OA_ACQUIRE_RELEASE makes it sequentially consistent. */
void oa_fence(enum oa_order order, enum oa_fence_scope scope);

#endif
