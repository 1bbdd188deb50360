/* The simulated GPU.
 *
 * Each thread is a fiber that runs from one event to the next: an access that others may see, a
 * round of a loop, or an operation on its warp or team. A step of a warp takes the lanes that wait
 * at the earliest place, carries out their event together, and lets each run to its next. */
#ifndef GPUSIM_GPU_H
#define GPUSIM_GPU_H

#include "../engine.h"
#include "../object.h"

#include <stdbool.h>

enum {
    MOST_FIBERS = 2048,
    MOST_TEAMS = 8, /* resident at once */
    MOST_WARPS = 32,
    BARRIERS = 16,
    PAGE = 4096,
    STACK_BYTES = 256 << 10, /* with a guard page at the bottom */
    SHARED_WINDOW = GPUSIM_STACK_BASE - GPUSIM_SHARED_BASE,
};

typedef uint64_t lane_mask;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable
#define EACH_LANE(lane, warp, mask)                                                                \
    for (struct lane *lane = first_lane(warp, mask); (lane);                                       \
         (lane) = first_lane(warp, (mask) & -(lane)->bit & ~(lane)->bit))
// NOLINTEND(bugprone-macro-parentheses)

/* A chain of calls. Equal chains are one object. */
struct frame {
    struct frame *caller, *callees, *sibling;
    uint32_t site; /* in the caller */
    uint32_t depth;
};

struct lane {
    void *context; /* the fiber's stack pointer while it waits */
    struct frame *frame;
    uint32_t site;
    enum gpusim_operation operation;
    lane_mask bit;
    struct warp *warp;
    char *stack;
    uint32_t thread; /* in its team */
    uint32_t plain_stores;
    uint64_t arguments[4], result;
};

/* The search for a cycle in a warp's states, by Brent's method. */
struct cycle {
    uint64_t watch; /* to which the rest belongs */
    uint64_t remembered, steps;
    bool is_found;
};

struct warp {
    struct team *team;
    struct lane *lanes;
    lane_mask live;
    lane_mask latest;              /* active in the latest step */
    lane_mask at_barrier, at_sync; /* waiting for other lanes */
    lane_mask cleared;             /* their event is complete */
    lane_mask deferred;            /* they have spun while others could run */
    bool has_arrived;              /* its team's barrier has counted it */
    unsigned rounds, idle_rounds;  /* of loops, while other lanes could run */
    lane_mask later;               /* the lanes of a step that run first, by the seed */
    struct cycle cycle;
};

struct team {
    uint64_t number;
    unsigned live_warps; /* 0 if the slot is free */
    uint32_t runnable;   /* a mask of warps */
    uint32_t arrived[BARRIERS], expected[BARRIERS];
    char *shared; /* its shared memory while another team's is in the window */
    struct warp warps[MOST_WARPS];
};

struct gpusim_kernel {
    const struct gpusim_object *object;
    const struct gpusim_entry *entry;
};

struct gpu {
    struct lane *lane; /* the one that runs, if any */
    struct warp *warp;
    lane_mask batch; /* the lanes that have yet to run in this step */
    void *scheduler;
    unsigned site_shift; /* picks one of a site's two numbers */
    uint64_t random;

    /* The latest store, until it is known whether it changed anything. */
    const void *stored;
    uint64_t stored_size, overwritten;
    uint64_t idle; /* steps of lanes since anything changed */
    uint64_t watch, patience;

    const struct gpusim_object *object;
    const struct gpusim_entry *entry;
    struct gpusim_launch launch;
    unsigned lanes, threads, warps; /* lanes of a warp; threads and warps of a team */
    unsigned resident;
    uint64_t unstarted; /* teams */
    size_t shared_bytes;
    uint64_t accesses[2][GPUSIM_ACCESS_KINDS]; /* to global and to shared memory */
    uint64_t steps;
    struct frame root;
    struct team teams[MOST_TEAMS];
};

extern struct gpu gpu;

static inline struct lane *first_lane(const struct warp *warp, lane_mask mask)
{
    return mask ? &warp->lanes[__builtin_ctzll(mask)] : NULL;
}

static inline bool is_shared(uint64_t address)
{
    return address - GPUSIM_SHARED_BASE < SHARED_WINDOW;
}

static inline bool is_private(uint64_t address)
{
    return address - GPUSIM_STACK_BASE < (uint64_t)MOST_FIBERS * STACK_BYTES;
}

/* SplitMix64's finaliser. */
static inline uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static inline uint64_t draw(void)
{
    return mix(gpu.random += 0x9e3779b97f4a7c15);
}

/* fiber.c */
bool reserve_memory(void);
void open_shared_window(size_t bytes);
void start_fiber(struct lane *lane, unsigned slot, void (*function)(void));
char *stack_top(const struct lane *lane);
void switch_fiber(void **from, void *to);

/* lane.c */
void run_thread(void);
void run_lanes(struct warp *warp, lane_mask lanes);
void forget_frames(struct frame *frame);

/* queries.c: the operations that are answered at once. */
uint64_t answer(const struct lane *lane, enum gpusim_operation operation, uint64_t first,
                uint64_t second, uint64_t third);

/* print.c */
int print_packed(const char *format, const char *arguments);

/* exchange.c: sets the results of an operation among LANES. */
void exchange(struct warp *warp, lane_mask lanes);

/* barrier.c */
void wait_at_barrier(struct warp *warp, lane_mask lanes);
void wait_at_sync(struct warp *warp, lane_mask lanes);
void retire(struct warp *warp, lane_mask lanes);
lane_mask runnable_lanes(const struct warp *warp);

/* warp.c. Returns false if another warp should have a turn. */
bool step(struct warp *warp);

/* grid.c */
void run_grid(void);

/* deadlock.c */
void look_for_deadlock(struct warp *warp);
_Noreturn void report_stuck_team(const struct team *team);

/* fault.c */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
void describe_place(const struct lane *lane, lane_mask lanes, const char *doing);
/* Ends the launch. LANE may be NULL. */
_Noreturn void fail(enum gpusim_status status, const struct lane *lane, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void abandon(enum gpusim_status status);
enum gpusim_status run_guarded(void (*function)(void));

/* launch.c */
enum gpusim_status launch_kernel(const struct gpusim_kernel *kernel,
                                 const struct gpusim_launch *launch);

#endif
