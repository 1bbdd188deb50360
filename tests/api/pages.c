/* What depends on the kernel's page size. scripts/check-machines also runs it with 64 KiB pages. */
#include <stdlib.h>
#include <unistd.h>

#include "support/standalone.h"

/* An emulator that ignored its option would leave the large pages untested. */
CASE(the_page_size_is_the_expected_one)
{
    const char *expected = getenv("EXPECTED_PAGE_SIZE");
    size_t size = (size_t)getpagesize();
    CHECK(!expected || strtoul(expected, NULL, 10) == size);
    void *block = oa_aligned_alloc(size, 1, oa_default_mem_alloc);
    CHECK(block && (uintptr_t)block % size == 0);
}

/* The smaller the block, the more records a page of them needs. */
CASE(every_small_size_can_be_counted)
{
    enum { BYTES_OF_EACH = 160 << 10 };
    static void *blocks[BYTES_OF_EACH / 8];
    CHECK(oa_start_counting() == OA_OK);
    for (size_t size = 8; size <= 128; size += 8) {
        uint64_t live;
        size_t count = BYTES_OF_EACH / size;
        for (size_t i = 0; i < count; i++)
            blocks[i] = fill(oa_alloc(size, oa_default_mem_alloc), size, (int)i);
        CHECK(oa_get_counter(oa_default_mem_alloc, OA_COUNTER_LIVE_BYTES, &live) == OA_OK);
        CHECK(live == count * size);
        for (size_t i = 0; i < count; i++) {
            CHECK(is_intact(blocks[i], size, (int)i));
            oa_free(blocks[i]);
        }
    }
}
