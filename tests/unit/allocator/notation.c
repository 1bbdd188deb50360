#include "allocator/notation.h"

#include <string.h>

#include "unit/unit.h"

static struct oa_descriptor read_well(const char *text, bool short_names)
{
    struct oa_descriptor descriptor;
    struct oa_complaint complaint;
    if (oa_descriptor_from_text(oa_text_from(text), short_names, &descriptor, &complaint) != OA_OK)
        FAIL("'%s': %s", text, complaint.text);
    return descriptor;
}

TEST(only_an_allocator_has_a_handle)
{
    assert_int_equal(read_well("OMP_High_BW_mem_alloc", false).handle, oa_high_bw_mem_alloc);
    assert_int_equal(read_well("2", false).handle, oa_large_cap_mem_alloc);
    assert_int_equal(read_well("pinned", true).handle, oa_pinned_mem_alloc);
    assert_int_equal(read_well("omp_low_lat_mem_space", false).handle, 0);
    assert_int_equal(read_well("high_bw:pinned=yes", true).handle, 0);
}

TEST(every_trait_reaches_the_descriptor)
{
    struct oa_descriptor read = read_well(
        "large_cap : alignment=4K, ,omp_atk_access=omp_atv_thread,pool_size='1.5 "
        "GiB',pinned=.TRUE.,"
        "fallback=allocator_fb,fb_data=low_lat,partition=interleaved,part_size=64k,alignment=4096,",
        true);
    struct oa_descriptor wanted = {.alignment = 4 * KIB,
                                   .pool_size = 1536 * MIB,
                                   .part_size = 64 * KIB,
                                   .fallback_allocator = oa_low_lat_mem_alloc,
                                   .space = OA_SPACE_LARGE_CAP,
                                   .access = OA_ACCESS_THREAD,
                                   .fallback = OA_FALLBACK_ALLOCATOR,
                                   .partition = OA_PARTITION_INTERLEAVED,
                                   .pinned = true};
    assert_memory_equal(&read, &wanted, sizeof read);
}

TEST(a_complaint_names_the_wrong_part)
{
    static const char *const wrong[][2] = {
        {"high_bw", "'high_bw'"},
        {"omp_pteam_mem_space", "'omp_pteam_mem_space'"},
        {"omp_default_mem_alloc:pinned=true", "traits must follow a memory space"},
        {"omp_default_mem_space:colour=red", "'colour'"},
        {"omp_default_mem_space:pinned", "pinned has no value"},
        {"omp_default_mem_space:partition=thread", "'thread'"},
        {"omp_default_mem_space:alignment=48", "48"},
        {"omp_default_mem_space:part_size=0", "part_size"},
        {"omp_default_mem_space:fallback=allocator_fb", "fb_data"},
        {"omp_default_mem_space:fb_data=omp_const_mem_space", "'omp_const_mem_space'"},
        {"omp_default_mem_space:part_size=1,part_size=2,part_size=3,part_size=4,part_size=5,"
         "part_size=6,part_size=7,part_size=8,part_size=9,part_size=10,part_size=11,part_size=12,"
         "part_size=13,part_size=14,part_size=15,part_size=16,part_size=17",
         "twice"}};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        struct oa_descriptor descriptor;
        struct oa_complaint complaint = {""};
        oa_status status =
            oa_descriptor_from_text(oa_text_from(wrong[i][0]), false, &descriptor, &complaint);
        if (status == OA_OK || !strstr(complaint.text, wrong[i][1]))
            FAIL("'%s' gave \"%s\"", wrong[i][0], complaint.text);
    }
}
