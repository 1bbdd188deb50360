/* Without OpenMP: a budget of 1 MiB of fast memory that overflows into the largest memory, and the
 * questions of who served a block and where it lies.
 *
 *     cc standalone.c $(pkg-config --cflags --libs ompalloc) -o standalone */
#include <ompalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 512 << 10, BUDGET_BYTES = 1 << 20, BLOCKS = 3, MOST_NODES = 1024 };

static void print_nodes(const void *block)
{
    size_t bytes[MOST_NODES];
    oa_status status = oa_block_nodes(block, MOST_NODES, bytes);
    if (status != OA_OK)
        printf(", on unknown nodes: %s", oa_status_text(status));
    for (int node = 0; status == OA_OK && node < MOST_NODES; node++)
        if (bytes[node] != 0)
            printf(", %zu KiB on node %d", bytes[node] >> 10, node);
    putchar('\n');
}

int main(void)
{
    struct oa_trait traits[] = {{OA_TRAIT_POOL_SIZE, BUDGET_BYTES},
                                {OA_TRAIT_FALLBACK, OA_FALLBACK_ALLOCATOR},
                                {OA_TRAIT_FB_DATA, oa_large_cap_mem_alloc}};
    oa_allocator fast;
    if (oa_create_allocator(OA_SPACE_LOW_LAT, 3, traits, &fast) != OA_OK)
        return EXIT_FAILURE;

    void *blocks[BLOCKS];
    int overflowed = 0;
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = oa_alloc(BLOCK_BYTES, fast);
        if (!blocks[i]) {
            fprintf(stderr, "standalone: %s\n", oa_status_text(oa_last_status()));
            return EXIT_FAILURE;
        }
        memset(blocks[i], 1, BLOCK_BYTES);
        overflowed += oa_owner(blocks[i]) != fast;
        printf("block %d: %s", i, oa_owner(blocks[i]) == fast ? "within budget" : "overflowed");
        print_nodes(blocks[i]);
    }

    for (int i = 0; i < BLOCKS; i++)
        oa_free(blocks[i]);
    oa_destroy_allocator(fast);
    return overflowed == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
