#include "observe/shadow.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "observe/snapshot.h"

/* Null unless a sanitizer's runtime is loaded. */
extern void __asan_init(void) __attribute__((weak));
extern int __sanitizer_get_ownership(const volatile void *pointer) __attribute__((weak));

/* Valgrind's malloc gives up on more. */
#define MOST_ALIGNMENT (16 * OA_MIB)
enum { BUCKET_BITS = 16 };

bool oa_has_shadows;

enum side { SHADOW, REAL };

/* A pair is in one chain by each of its addresses. Guarded by the snapshot's lock. */
static struct pair {
    uintptr_t hidden[2]; /* inverted, or a shadow that has leaked would count as reachable */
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
    const char *preloaded = oa_setting_raw(OA_SETTING_PRELOAD);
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

void *oa_shadow_make(const struct oa_block *block, size_t size, size_t alignment)
{
    const struct oa_provider *provider = block->heap->backend->provider;
    if (!oa_has_shadows || !provider->movable || alignment > MOST_ALIGNMENT)
        return NULL;
    if (provider->scarce)
        OA_WARN_ONCE("blocks come from %s's heap, so they are neither placed nor pinned; "
                     "OMPALLOC_DEBUGGER=0 turns that off",
                     __asan_init ? "AddressSanitizer" : "Valgrind");
    struct pair *pair = oa_metadata_alloc(0, sizeof *pair);
    void *shadow;
    if (!pair || posix_memalign(&shadow, oa_max(alignment, OA_MIN_ALIGNMENT), size) != 0) {
        oa_metadata_free(pair);
        return NULL;
    }
    *pair = (struct pair){
        {~(uintptr_t)shadow, ~(uintptr_t)block->base}, size, block->heap->pool->owner, {0}};
    oa_lock(&oa_snapshot_lock);
    *link_to(shadow, SHADOW) = *link_to(block->base, REAL) = pair;
    oa_unlock(&oa_snapshot_lock);
    return shadow;
}

static const struct pair *pair_around(const void *pointer)
{
    for (size_t i = 0; i < OA_COUNT(buckets[SHADOW]); i++)
        for (const struct pair *pair = buckets[SHADOW][i]; pair; pair = pair->next[SHADOW])
            if ((uintptr_t)pointer - ~pair->hidden[SHADOW] < pair->size)
                return pair;
    return NULL;
}

void *oa_shadow_resolve(const void *pointer, bool inside)
{
    if (OA_LIKELY(!oa_has_shadows))
        return (void *)pointer;
    oa_lock(&oa_snapshot_lock);
    const struct pair *pair = *link_to(pointer, SHADOW);
    if (!pair && inside)
        pair = pair_around(pointer);
    void *real = pair ? address_of(pair, REAL) + ((uintptr_t)pointer - ~pair->hidden[SHADOW])
                      : (void *)pointer;
    oa_unlock(&oa_snapshot_lock);
    return real;
}

void *oa_shadow_of(const struct oa_block *block)
{
    if (!oa_has_shadows)
        return NULL;
    oa_lock(&oa_snapshot_lock);
    void *shadow = address_of(*link_to(block->base, REAL), SHADOW);
    oa_unlock(&oa_snapshot_lock);
    return shadow;
}

static void remove_pair(struct pair *pair)
{
    for (enum side side = SHADOW; side <= REAL; side++)
        *link_to(address_of(pair, side), side) = pair->next[side];
    free(address_of(pair, SHADOW));
    oa_metadata_free(pair);
}

void *oa_shadow_free(const struct oa_block *block)
{
    if (!oa_has_shadows)
        return NULL;
    oa_lock(&oa_snapshot_lock);
    struct pair *pair = *link_to(block->base, REAL);
    void *shadow = address_of(pair, SHADOW);
    if (pair)
        remove_pair(pair);
    oa_unlock(&oa_snapshot_lock);
    return shadow;
}

void oa_shadows_free_all(uint64_t owner)
{
    oa_lock(&oa_snapshot_lock);
    for (size_t i = 0; i < OA_COUNT(buckets[SHADOW]); i++) {
        for (struct pair *pair = buckets[SHADOW][i], *next; pair; pair = next) {
            next = pair->next[SHADOW];
            if (pair->owner == owner)
                remove_pair(pair);
        }
    }
    oa_unlock(&oa_snapshot_lock);
}

/* A live block of malloc's is the program's own, and stays. */
void oa_shadow_stray(void *pointer)
{
    if (__sanitizer_get_ownership ? !__sanitizer_get_ownership(pointer)
                                  : malloc_usable_size(pointer) == 0)
        free(pointer);
}
