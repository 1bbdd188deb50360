/* A retargeted object: what the retargeter puts in it, and what it calls in the engine.
 *
 * A site numbers a point in the code. Sites rise along every path through a function, except that
 * a loop's way back has a site above the loop's body. Either arm of a branch may come first, so a
 * site is a pair of 32-bit numbers from two such orders, and the seed picks one. */
#ifndef GPUSIM_OBJECT_H
#define GPUSIM_OBJECT_H

#include <stdint.h>

/* Shared memory and stacks lie low, since AMD's pointers to them have 32 bits. */
enum { GPUSIM_SHARED_BASE = 0x50000000, GPUSIM_STACK_BASE = 0x51000000 };

/* What device code asks of the GPU. */
enum gpusim_operation {
    /* The caller gets its answer at once. The first four take a dimension. */
    GPUSIM_THREAD,
    GPUSIM_THREADS,
    GPUSIM_TEAM,
    GPUSIM_TEAMS,
    GPUSIM_LANE,
    GPUSIM_LANES,
    GPUSIM_LANES_BELOW,
    GPUSIM_COUNT_BELOW, /* (which half of the mask, that half, addend) */
    GPUSIM_WARP,
    GPUSIM_PROCESSOR,
    GPUSIM_PROCESSORS,
    GPUSIM_CLOCK,
    GPUSIM_IS_SHARED,
    GPUSIM_IS_PRIVATE,
    GPUSIM_IS_GLOBAL,
    GPUSIM_DYNAMIC_SHARED_BYTES,
    GPUSIM_HIDDEN_ARGUMENTS,
    GPUSIM_DISPATCH_PACKET,
    GPUSIM_KERNEL_NUMBER,
    GPUSIM_MALLOC,
    GPUSIM_FREE,
    GPUSIM_PRINT,

    /* From here on the caller waits until its lanes have their turn. */
    GPUSIM_PROCEED,
    GPUSIM_LOOP,
    GPUSIM_SLEEP,
    GPUSIM_EXIT,
    GPUSIM_EXIT_WARP,
    GPUSIM_STOP,
    GPUSIM_ASSERTION,
    GPUSIM_UNREACHABLE,
    GPUSIM_BARRIER, /* (is aligned, number, threads or 0 for all) */

    /* These work on the lanes that are active together. */
    GPUSIM_ACTIVE_MASK,
    GPUSIM_ACTIVE_BALLOT,
    GPUSIM_FIRST_LANE,
    GPUSIM_READ_LANE, /* (value, lane) */
    GPUSIM_PERMUTE,   /* (4 * lane, value) */

    /* These wait for the lanes in the mask that is their first argument. */
    GPUSIM_SYNC,
    GPUSIM_BALLOT,
    GPUSIM_ANY,
    GPUSIM_ALL,
    GPUSIM_MATCH_ANY,
    GPUSIM_MATCH_ALL,
    GPUSIM_SHUFFLE_INDEX, /* (mask, value, lane or distance, segment mask and clamp) */
    GPUSIM_SHUFFLE_UP,
    GPUSIM_SHUFFLE_DOWN,
    GPUSIM_SHUFFLE_XOR,
};

enum gpusim_access {
    GPUSIM_PLAIN_LOAD,
    GPUSIM_PLAIN_STORE,
    GPUSIM_VOLATILE_LOAD,
    GPUSIM_VOLATILE_STORE,
    GPUSIM_ATOMIC_LOAD,
    GPUSIM_ATOMIC_STORE,
    GPUSIM_ATOMIC_UPDATE,
    GPUSIM_ACCESS_KINDS,
};

enum gpusim_calculation {
    GPUSIM_CONVERT,
    GPUSIM_ADD,
    GPUSIM_SUBTRACT,
    GPUSIM_MULTIPLY,
    GPUSIM_DIVIDE,
    GPUSIM_FUSED,
    GPUSIM_RECIPROCAL,
    GPUSIM_RECIPROCAL_ROOT,
    GPUSIM_SATURATE,
    GPUSIM_MAXIMUM,
    GPUSIM_MINIMUM,
    GPUSIM_ROOT,
    GPUSIM_POWER_OF_2,
    GPUSIM_LOGARITHM,
    GPUSIM_SINE,
    GPUSIM_COSINE,
    GPUSIM_ABSOLUTE,
    GPUSIM_FLOOR,
    GPUSIM_CEILING,
    GPUSIM_TRUNCATE,
    GPUSIM_NEAREST,
    GPUSIM_MANTISSA,
    GPUSIM_EXPONENT,
    GPUSIM_FRACTION,
    GPUSIM_MEDIAN,

    /* These give up to 128 bits, and do not round. */
    GPUSIM_BITS,
    GPUSIM_JOIN,
    GPUSIM_WIDE_ADD,
    GPUSIM_WIDE_SUBTRACT,
    GPUSIM_WIDE_FUSED,
    GPUSIM_LEADING_ZEROS,
    GPUSIM_PICK_IF_EQUAL,
    GPUSIM_IS_OF_CLASS,
    GPUSIM_PIECE_OF_2_BY_PI,
};

enum gpusim_type {
    GPUSIM_FLOAT,
    GPUSIM_DOUBLE,
    GPUSIM_INT,
    GPUSIM_UNSIGNED,
    GPUSIM_LONG,
    GPUSIM_UNSIGNED_LONG,
};

struct gpusim_formula {
    uint8_t kind, source, result;
    uint8_t rounding; /* to the nearest, to zero, down, up */
    uint8_t shift;    /* of a wide result */
};

/* PACKED holds a formula. */
uint64_t gpusim_calculate(uint64_t packed, uint64_t a, uint64_t b, uint64_t c, uint64_t d);
/* A result of two members, a value and a flag, has the flag in bit 32. */
uint64_t gpusim_operate(uint64_t site, uint64_t operation, uint64_t first, uint64_t second,
                        uint64_t third, uint64_t fourth);
/* Precedes each access to memory that may not be the thread's own. */
void gpusim_access(uint64_t site, uint64_t kind, uint64_t address, uint64_t size,
                   uint64_t alignment);
/* Starts each round of a loop. SITE is 0 in the first. */
void gpusim_loop(uint64_t site);
/* These surround each call during which a lane may wait. */
void gpusim_enter(uint64_t site);
void gpusim_leave(void);

/* The tables below have 8-byte members only, so the retargeter writes them as arrays of words. */
struct gpusim_entry {
    const char *name;
    void (*run)(const void *arguments);
    uint64_t most_threads;
    uint64_t number; /* indexes AMD's table of shared variables */
};

struct gpusim_global {
    const char *name;
    void *address;
    uint64_t size;
};

struct gpusim_function {
    const char *name;
    uint64_t first_site;
};

/* Exported as `gpusim_object`. */
struct gpusim_object {
    uint64_t is_lockstep; /* AMD, with 64 lanes; otherwise NVIDIA, with 32 */
    uint64_t shared_bytes;
    uint64_t entry_count;
    const struct gpusim_entry *entries;
    uint64_t global_count;
    const struct gpusim_global *globals;
    uint64_t function_count;
    const struct gpusim_function *functions; /* by rising site */
};

#endif
