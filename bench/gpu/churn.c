#include "churn.h"

#include <math.h>
#include <stdlib.h>

#define SMALLEST 256.0
#define LARGEST (64.0 * 1024 * 1024)

struct step {
    uint32_t slot, size;
};

static void *require_memory(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        give_up("the benchmark", "out of memory");
    return memory;
}

/* The first steps fill the slots. All are drawn ahead, so that the drawing is not timed. */
static struct step *draw_steps(unsigned seed, size_t slot_count, size_t count, size_t *peak_live)
{
    unsigned short state[3] = {0x330e, (unsigned short)seed, 0};
    struct step *steps = require_memory(count, sizeof *steps);
    size_t *sizes = require_memory(slot_count, sizeof *sizes), live = 0;
    *peak_live = 0;
    for (size_t i = 0; i < count; i++) {
        steps[i].slot = (uint32_t)(i < slot_count ? i : (size_t)nrand48(state) % slot_count);
        steps[i].size = (uint32_t)(SMALLEST * pow(LARGEST / SMALLEST, erand48(state)));
        live += steps[i].size - sizes[steps[i].slot];
        sizes[steps[i].slot] = steps[i].size;
        *peak_live = live > *peak_live ? live : *peak_live;
    }
    free(sizes);
    return steps;
}

static void take_steps(const struct contender *contender, void **blocks, const struct step *steps,
                       size_t count, size_t *peak_reserved)
{
    for (size_t i = 0; i < count; i++) {
        const struct step *step = &steps[i];
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it lets the count of steps overflow
        if (blocks[step->slot])
            contender->release(blocks[step->slot]);
        blocks[step->slot] = contender->allocate(step->size);
        size_t reserved = contender->reserved ? contender->reserved() : 0;
        *peak_reserved = reserved > *peak_reserved ? reserved : *peak_reserved;
    }
}

static double calls_so_far(const struct churn *churn)
{
    return churn->stand_in ? (double)churn->stand_in->calls("*") : 0;
}

struct churn_figures run_churn(const struct churn *churn, const struct contender *contender)
{
    double mean_size = (LARGEST - SMALLEST) / log(LARGEST / SMALLEST);
    size_t slot_count = 1 + (size_t)((double)churn->live_bytes / mean_size);
    size_t warm = slot_count + churn->rounds, peak_live, peak_reserved = 0;
    struct step *steps = draw_steps(churn->seed, slot_count, warm + churn->rounds, &peak_live);
    void **blocks = (void **)require_memory(slot_count, sizeof *blocks);

    take_steps(contender, blocks, steps, warm, &peak_reserved);
    double calls = calls_so_far(churn), start = now();
    take_steps(contender, blocks, steps + warm, churn->rounds, &peak_reserved);
    struct churn_figures figures = {
        .nanoseconds = 1e9 * (now() - start) / (double)churn->rounds,
        .reserved_over = 100 * ((double)peak_reserved / (double)peak_live - 1),
        .calls = 1000 * (calls_so_far(churn) - calls) / (double)churn->rounds};

    for (size_t slot = 0; slot < slot_count; slot++)
        contender->release(blocks[slot]);
    contender->trim();
    free((void *)blocks);
    free(steps);
    return figures;
}
