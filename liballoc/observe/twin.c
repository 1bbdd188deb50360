#include "observe/twin.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "observe/ledger.h"

/* Null unless a sanitizer's runtime is loaded. */
extern void __asan_init(void) __attribute__((weak));
extern int __sanitizer_get_ownership(const volatile void *pointer) __attribute__((weak));

/* Valgrind's malloc gives up on more. */
#define MOST_ALIGNMENT (16 * OA_MIB)
enum { BUCKET_BITS = 16 };

bool oa_has_twins;

enum side { TWIN, REAL };

/* A pair is in one chain by each of its addresses. Guarded by the ledger's lock. */
static struct pair {
    uintptr_t hidden[2]; /* inverted, or a twin that has leaked would count as reachable */
    size_t size;
    uint64_t owner;
    struct pair *next[2];
} *buckets[2][1 << BUCKET_BITS];

bool oa_debugger_is_present(void)
{
#ifdef __SANITIZE_ADDRESS__
    /* Here it is the library's own heap that is under test. */
    return false;
#else
    const char *preloaded = getenv("LD_PRELOAD");
    return __asan_init || (preloaded && strstr(preloaded, "/vgpreload_memcheck"));
#endif
}

static char *address_of(const struct pair *pair, enum side side)
{
    return pair ? (char *)~pair->hidden[side] : NULL;
}

static struct pair **link_to(const void *address, enum side side)
{
    struct pair **link =
        &buckets[side][(uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
    while (*link && address_of(*link, side) != address)
        link = &(*link)->next[side];
    return link;
}

void *oa_twin_make(const struct oa_block *block, size_t size, size_t alignment)
{
    const struct oa_provider *provider = block->heap->source->provider;
    if (!oa_has_twins || !provider->movable || alignment > MOST_ALIGNMENT)
        return NULL;
    if (provider->scarce)
        OA_WARN_ONCE("blocks come from %s's heap, so they are neither placed nor pinned; "
                     "OMPALLOC_DEBUGGER=0 turns that off",
                     __asan_init ? "AddressSanitizer" : "Valgrind");
    struct pair *pair = oa_metadata_alloc(0, sizeof *pair);
    void *twin;
    if (!pair || posix_memalign(&twin, oa_max(alignment, OA_MIN_ALIGNMENT), size) != 0) {
        oa_metadata_free(pair);
        return NULL;
    }
    *pair = (struct pair){
        {~(uintptr_t)twin, ~(uintptr_t)block->base}, size, block->heap->account->owner, {0}};
    oa_lock(&oa_ledger_lock);
    *link_to(twin, TWIN) = *link_to(block->base, REAL) = pair;
    oa_unlock(&oa_ledger_lock);
    return twin;
}

static const struct pair *pair_around(const void *pointer)
{
    for (size_t i = 0; i < OA_COUNT(buckets[TWIN]); i++)
        for (const struct pair *pair = buckets[TWIN][i]; pair; pair = pair->next[TWIN])
            if ((uintptr_t)pointer - ~pair->hidden[TWIN] < pair->size)
                return pair;
    return NULL;
}

void *oa_twin_resolve(const void *pointer, bool inside)
{
    if (OA_LIKELY(!oa_has_twins))
        return (void *)pointer;
    oa_lock(&oa_ledger_lock);
    const struct pair *pair = *link_to(pointer, TWIN);
    if (!pair && inside)
        pair = pair_around(pointer);
    void *real = pair ? address_of(pair, REAL) + ((uintptr_t)pointer - ~pair->hidden[TWIN])
                      : (void *)pointer;
    oa_unlock(&oa_ledger_lock);
    return real;
}

void *oa_twin_of(const struct oa_block *block)
{
    if (!oa_has_twins)
        return NULL;
    oa_lock(&oa_ledger_lock);
    void *twin = address_of(*link_to(block->base, REAL), TWIN);
    oa_unlock(&oa_ledger_lock);
    return twin;
}

static void remove_pair(struct pair *pair)
{
    for (enum side side = TWIN; side <= REAL; side++)
        *link_to(address_of(pair, side), side) = pair->next[side];
    free(address_of(pair, TWIN));
    oa_metadata_free(pair);
}

void *oa_twin_free(const struct oa_block *block)
{
    if (!oa_has_twins)
        return NULL;
    oa_lock(&oa_ledger_lock);
    struct pair *pair = *link_to(block->base, REAL);
    void *twin = address_of(pair, TWIN);
    if (pair)
        remove_pair(pair);
    oa_unlock(&oa_ledger_lock);
    return twin;
}

void oa_twins_free_all(uint64_t owner)
{
    oa_lock(&oa_ledger_lock);
    for (size_t i = 0; i < OA_COUNT(buckets[TWIN]); i++) {
        for (struct pair *pair = buckets[TWIN][i], *next; pair; pair = next) {
            next = pair->next[TWIN];
            if (pair->owner == owner)
                remove_pair(pair);
        }
    }
    oa_unlock(&oa_ledger_lock);
}

/* A live block of malloc's is the program's own, and stays. */
void oa_twin_stray(void *pointer)
{
    if (__sanitizer_get_ownership ? !__sanitizer_get_ownership(pointer)
                                  : malloc_usable_size(pointer) == 0)
        free(pointer);
}
