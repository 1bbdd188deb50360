/* A library whose constructor runs before those of ordinary preloaded libraries. */
#include <stdlib.h>

#include "abi/loading/require.h"
#include "probe.h"

static void *table;

__attribute__((constructor)) static void at_load(void)
{
    table = calloc(1000, 1000);
}

int main(void)
{
    REQUIRE(is_placed(table));
    free(table);
    return 0;
}
