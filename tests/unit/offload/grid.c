/* Grids on GPUs larger than the simulator could run. */
#include "offload/device/gpu/grid.h"

#include "unit/unit.h"

/* The shapes of an H100 and of one die of an MI250X. */
static const struct oa_gpu_limits nvidia = {32,        132,        2048,   128, 1024,
                                            INT32_MAX, UINT64_MAX, 232448, 0},
                                  amd = {64, 110, 2048, 256, 1024, INT32_MAX, UINT32_MAX, 65536, 0};

enum { CONVERTED = OA_MODE_GENERIC | OA_MODE_SPMD };

TEST(grids_follow_clauses_loops_and_limits)
{
    static const struct {
        const struct oa_gpu_limits *limits;
        uint8_t mode;
        uint32_t code_threads;
        int32_t max_threads, teams_clause, threads_clause;
        uint64_t trip_count;
        uint32_t teams, threads;
    } rows[] = {/* Loops that are short, fill the GPU, and never end. */
                {&nvidia, OA_MODE_SPMD, 1024, 128, 0, 0, 4000, 125, 32},
                {&nvidia, OA_MODE_SPMD, 1024, 128, 0, 0, 128001, 1001, 128},
                {&nvidia, OA_MODE_SPMD, 1024, 128, 0, 0, UINT64_MAX, 4 * 132 * 16, 128},
                /* `distribute` alone gives each team one iteration. */
                {&amd, CONVERTED, 1024, 256, 0, 0, 300, 300, 256},
                {&amd, OA_MODE_GENERIC, 1024, 256, 0, 0, 0, 4 * 110, 256},
                {&amd, OA_MODE_GENERIC, 1024, -1, -1, 100, 0, 1, 164},
                /* The kernel's registers, the hardware, and the packet's 32 bits. */
                {&nvidia, OA_MODE_SPMD, 640, 1024, 2, 1024, 0, 2, 640},
                {&nvidia, OA_MODE_GENERIC, 1024, 0, INT32_MAX, INT32_MAX, 0, INT32_MAX, 1024},
                {&amd, OA_MODE_SPMD, UINT32_MAX, 0, INT32_MAX, 1024, 0, UINT32_MAX / 1024, 1024}};
    for (__typeof__(*rows) *row = rows; row < rows + COUNT(rows); row++) {
        struct oa_kernel_environment kernel = {.mode = row->mode, .max_threads = row->max_threads};
        struct oa_region_arguments region = {.trip_count = row->trip_count,
                                             .teams = {(uint32_t)row->teams_clause},
                                             .threads = {(uint32_t)row->threads_clause}};
        struct oa_gpu_code code = {.most_threads = row->code_threads};
        struct oa_grid grid;
        struct oa_complaint complaint;
        assert_int_equal(oa_grid_choose(row->limits, &code, &kernel, &region, &grid, &complaint),
                         OA_OK);
        assert_int_equal(grid.teams[0], row->teams);
        assert_int_equal(grid.threads[0], row->threads);
    }
}
