/* A program that wraps the calls by which ompalloc gets and returns memory, as communication
 * libraries do, and that allocates and frees in the wrappers. ompalloc then holds its locks, just
 * as when it calls a GPU's driver. It runs under a pool of 100 MiB with no fallback. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "abi/loading/require.h"
#include "probe.h"

enum { MIB = 1 << 20, ROUNDS = 60 };

/* Volatile, since the compiler takes malloc to call nothing of the program's. */
static char *volatile to_free, *volatile to_grow, *volatile fresh;

static void use_malloc(void)
{
    char *block = to_free;
    if (!block)
        return;
    to_free = NULL;
    free(block);
    char *grown = realloc(to_grow, 5000);
    REQUIRE(grown);
    to_grow = grown;
    fresh = calloc(100, 1);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    use_malloc();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

int munmap(void *address, size_t size)
{
    use_malloc();
    return (int)syscall(SYS_munmap, address, size);
}

int madvise(void *address, size_t size, int advice)
{
    use_malloc();
    return (int)syscall(SYS_madvise, address, size, advice);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int malloc_trim(size_t pad);

int main(void)
{
    alarm(30);
    /* Together the blocks that the wrappers free are more than the pool holds. */
    for (int round = 0; round < ROUNDS; round++) {
        char *block = malloc((size_t)4 * MIB);
        REQUIRE(is_placed(block) && (to_grow = strdup("kept")) && is_placed(to_grow));
        to_free = block;
        free(memset(malloc(MIB), 1, MIB));
        malloc_trim(0);
        REQUIRE(!to_free && fresh && !is_placed(fresh) && strcmp(to_grow, "kept") == 0);
        free(fresh);
        free(to_grow);
    }
    return 0;
}
