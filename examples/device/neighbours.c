/* Neighbour lists whose lengths only the kernel knows.
 *
 *     clang-22 -O2 neighbours.c $(ompalloc flags sm_90) -o neighbours
 *
 * Each thread collects a particle's neighbours in a list that grows. The lists come from an
 * allocator that the host made, with a cap on their total size, and stay on the GPU for the next
 * kernel. Each team keeps a histogram in its shared memory. */
#include <omp.h>
#include <stdio.h>

enum { PARTICLES = 300, SIDE = 1000, REACH = 100, BINS = 8, TEAMS = 3 };

struct particle {
    int x, y, count;
    int *neighbours;
};

static struct particle particles[PARTICLES];

#pragma omp begin declare target
static int are_near(const struct particle *left, const struct particle *right)
{
    int dx = left->x - right->x, dy = left->y - right->y;
    return left != right && dx * dx + dy * dy <= REACH * REACH;
}
#pragma omp end declare target

static void find_neighbours(omp_allocator_handle_t lists)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < PARTICLES; i++) {
        struct particle *own = &particles[i];
        for (int j = 0, room = 0; j < PARTICLES; j++) {
            if (!are_near(own, &particles[j]))
                continue;
            if (own->count == room) {
                room = room ? 2 * room : 4;
                own->neighbours = omp_realloc(own->neighbours, room * sizeof(int), lists, lists);
            }
            own->neighbours[own->count++] = j;
        }
    }
}

/* Counts the pairs by the neighbour's column, and frees the lists. */
static void count_pairs(int totals[BINS])
{
#pragma omp target teams num_teams(TEAMS) map(tofrom : totals[ : BINS])
    {
        int *bins = omp_calloc(BINS, sizeof *bins, omp_pteam_mem_alloc);
#pragma omp distribute parallel for
        for (int i = 0; i < PARTICLES; i++) {
            for (int k = 0; k < particles[i].count; k++)
#pragma omp atomic
                bins[particles[particles[i].neighbours[k]].x * BINS / SIDE]++;
            omp_free(particles[i].neighbours, omp_null_allocator);
        }
#pragma omp parallel for
        for (int bin = 0; bin < BINS; bin++)
#pragma omp atomic
            totals[bin] += bins[bin];
        omp_free(bins, omp_pteam_mem_alloc);
    }
}

int main(void)
{
    for (int i = 0; i < PARTICLES; i++)
        particles[i] = (struct particle){.x = i * 7919 % SIDE, .y = i * i * 31 % SIDE};

    /* Past the cap the kernel stops with a message, so it need not test for NULL. */
    omp_alloctrait_t traits[] = {{omp_atk_pool_size, 1 << 20},
                                 {omp_atk_fallback, omp_atv_abort_fb}};
    omp_allocator_handle_t lists = omp_init_allocator(omp_default_mem_space, 2, traits);
    int totals[BINS] = {0}, wrong = 0;
#pragma omp target data map(to : particles)
    {
        find_neighbours(lists);
        count_pairs(totals);
    }
    omp_destroy_allocator(lists);

    int expected[BINS] = {0};
    for (int i = 0; i < PARTICLES; i++)
        for (int j = 0; j < PARTICLES; j++)
            expected[particles[j].x * BINS / SIDE] += are_near(&particles[i], &particles[j]);
    for (int bin = 0; bin < BINS; bin++) {
        printf("column %d: %d pairs\n", bin, totals[bin]);
        wrong |= totals[bin] != expected[bin];
    }
    return wrong;
}
