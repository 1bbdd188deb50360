/* A pool of a GPU's memory that runs full. The argument is the driver's number. */
#include <ompalloc.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    oa_space space;
    oa_allocator pool;
    struct oa_trait trait = {OA_TRAIT_POOL_SIZE, 4 << 20};
    if (argc < 2 || oa_gpu_space(strtol(argv[1], NULL, 10), 0, OA_GPU_DEVICE, &space) != OA_OK ||
        oa_create_allocator(space, 1, &trait, &pool) != OA_OK)
        return 1;
    oa_set_allocator_name(pool, "fields");
    void *field = oa_realloc(oa_calloc(1, 1000, pool), 3 << 20, pool);
    if (!field || oa_alloc(2 << 20, pool)) /* REFUSED */
        return 1;
    oa_free(field);
    return oa_destroy_allocator(pool);
}
