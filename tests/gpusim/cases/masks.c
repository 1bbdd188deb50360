#include "launch.h"

static uint64_t all_lanes(void)
{
    return ~0ULL >> (64 - lanes());
}

CASE(lanes_part_and_reconverge)
{
    const uint64_t odd = 0xaaaaaaaaaaaaaaaa;
    /* Lane N makes N % 4 rounds of the loop, and keeps the mask of its last. */
    const uint64_t last_round[] = {0, 0xeeeeeeeeeeeeeeee, 0xcccccccccccccccc, 0x8888888888888888};
    EACH_SEED (seed) {
        /* The second warp has only ten lanes. */
        CHECK(launch("record_masks", 1, lanes() + 10) == GPUSIM_OK);
        for (unsigned thread = 0; thread < lanes() + 10; thread++) {
            const uint64_t *own = &data[8 * thread], all = thread < lanes() ? all_lanes() : 0x3ff;
            unsigned lane = thread % lanes();
            CHECK(own[0] == all);
            CHECK(own[1] == (lane % 2 ? all & odd : ~(all & ~odd)));
            CHECK(own[2] == all);
            CHECK(own[3] == (all & last_round[lane % 4]));
            CHECK(own[4] == all);
            CHECK(own[5] == (lane < 3 ? 0 : all & ~7ULL));
        }
    }
}

CASE(lanes_exchange_values)
{
    CHECK(launch("exchange_values", 1, lanes()) == GPUSIM_OK);
    for (unsigned lane = 0; lane < lanes(); lane++) {
        const uint64_t *own = &data[8 * lane];
        CHECK(own[0] == 100 + (lane + 1) % lanes());
        CHECK(own[1] == (0x1111111111111111 & all_lanes()));
        CHECK(own[2] == 0xffULL << lane / 8 * 8);
        CHECK(own[3] == lane / 8 * 8 + 1);
        CHECK(own[4] == (lane < 5 ? 0 : 5));
    }
}

CASE(nvidia_refuses_a_mask_without_the_caller)
{
    data[0] = 1;
    CHECK(launch("give_a_foreign_mask", 1, 2) == GPUSIM_MISUSE && said("leaves out the lane"));
}
