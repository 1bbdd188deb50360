#include "heap/slab.h"

#include "heap/metadata.h"
#include "heap/page_map.h"
#include "heap/size_class.h"

/* Rounded up to whole blocks and pages, a slab stays within 2^32 / OA_SMALL_MAX bytes, which is
 * what oa_slab_locate needs. */
enum { SLAB_TARGET = 64 * 1024, MOST_DOUBLINGS = 4 };

size_t oa_slab_size(unsigned size_class, unsigned existing, size_t page_size)
{
    size_t block_size = oa_class_size(size_class);
    size_t target = (size_t)OA_MAP_PAGE << oa_min(existing, MOST_DOUBLINGS);
    target = oa_min(oa_min(target, SLAB_TARGET), OA_SLAB_USUAL_BLOCKS * block_size);
    /* From the second slab on, grow it until blocks and pages end together. */
    size_t unit = block_size;
    if (existing > 0 && oa_lowest_bit(block_size) < OA_MAP_PAGE)
        unit *= OA_MAP_PAGE / oa_lowest_bit(block_size);
    size_t size = existing > 0 ? (target + unit - 1) / unit * unit : block_size;
    return oa_round_up(size, page_size);
}

bool oa_slab_format(struct oa_extent *slab, unsigned size_class, unsigned tag_shift, unsigned shard)
{
    size_t block_size = oa_class_size(size_class);
    size_t count = slab->size / block_size, map_words = (count + 63) / 64;
    /* A stray pointer into the unused end of the slab must find a tag too. */
    size_t tag_count = (slab->size + block_size - 1) / block_size;
    size_t tag_bytes = oa_round_up(tag_count << tag_shift, sizeof(uint64_t));
    bool map_fits = count <= OA_SLAB_USUAL_BLOCKS;
    slab->tags =
        oa_metadata_alloc(shard, tag_bytes + (map_fits ? 0 : map_words * sizeof(uint64_t)));
    if (!slab->tags)
        return false;
    slab->free_map = map_fits ? slab->inline_map : (uint64_t *)((char *)slab->tags + tag_bytes);
    slab->state = OA_EXTENT_SLAB;
    slab->size_class = (uint16_t)size_class;
    slab->block_size = (uint16_t)block_size;
    slab->reciprocal = (uint32_t)(UINT32_MAX / block_size + 1);
    slab->block_count = slab->free_count = (uint16_t)count;
    for (size_t word = 0; word < map_words; word++) {
        size_t bits = count - word * 64;
        slab->free_map[word] = bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
    }
    oa_page_map_set(slab->base, slab->size, slab);
    return true;
}

void oa_slab_dissolve(struct oa_extent *slab)
{
    size_t ends = 2 * (size_t)OA_MAP_PAGE;
    if (slab->size > ends)
        oa_page_map_set(slab->base + OA_MAP_PAGE, slab->size - ends, NULL);
    slab->reciprocal = 0;
    oa_metadata_free(slab->tags);
}

size_t oa_slab_take(struct oa_extent *slab, unsigned tag_shift, struct oa_ticket *tickets,
                    size_t count)
{
    count = oa_min(count, slab->free_count);
    char *base = slab->base, *tags = slab->tags;
    size_t block_size = slab->block_size;
    for (size_t word = 0, taken = 0; taken < count; word++) {
        uint64_t bits = slab->free_map[word];
        for (; bits != 0 && taken < count; bits &= bits - 1) {
            size_t index = word * 64 + (size_t)__builtin_ctzl(bits);
            tickets[taken++] =
                (struct oa_ticket){base + index * block_size, tags + (index << tag_shift)};
        }
        slab->free_map[word] = bits;
    }
    slab->free_count -= (uint16_t)count;
    return count;
}
