/* What another compiler, or a damaged file, could hand to the runtime. */
#include <elf.h>
#include <string.h>

#include "calls.h"
#include "offload/refusal.h"

static long data[2];

static void expect_no_device(struct binary *binary, const char *cause)
{
    __tgt_register_lib(binary);
    EXPECT_MESSAGE("%s", cause);
    CHECK(__tgt_get_num_devices() == 0);
    CHECK(run_region(&add_one_marker, one_item(data, sizeof data, TO), 3) != 0);
}

CASE(entries_of_another_version)
{
    struct binary *binary = read_binary();
    binary->entries[1].version = 2;
    expect_no_device(binary, "not of version 1");
    binary->entries[1].version = 1;
    binary->entries_end = (struct entry *)((char *)binary->entries + 32);
    expect_no_device(binary, "not of version 1");
}

CASE(images_for_no_device_here)
{
    struct binary *binary = read_binary();
    char *machine = binary->images->start + offsetof(Elf64_Ehdr, e_machine);
    memcpy(machine, &(Elf64_Half){EM_CUDA}, sizeof(Elf64_Half));
    expect_no_device(binary, "NVIDIA");
    memcpy(machine, &(Elf64_Half){EM_AMDGPU}, sizeof(Elf64_Half));
    expect_no_device(binary, "AMD");
    binary->images->start[0] = 'B';
    expect_no_device(binary, "not an ELF file");
    binary->images->end = binary->images->start;
    expect_no_device(binary, "not an ELF file");
}

CASE(the_image_that_fits_is_chosen)
{
    struct binary *binary = read_binary();
    char other[] = "for some other device";
    struct image images[] = {{other, other + sizeof other, NULL, NULL}, *binary->images};
    binary->images = images;
    binary->image_count = COUNT(images);
    __tgt_register_lib(binary);
    CHECK(*(long *)omp_get_mapped_ptr(&counter, 0) == 7);
}

CASE(an_image_that_is_cut_short)
{
    struct binary *binary = read_binary();
    binary->images->end = binary->images->start + 1000;
    __tgt_register_lib(binary);
    EXPECT_REFUSAL(omp_get_mapped_ptr(data, 0), "cut short");
}

CASE(a_variable_that_the_image_lacks)
{
    struct binary *binary = read_binary();
    binary->entries[2].name = "no_such_variable";
    __tgt_register_lib(binary);
    EXPECT_REFUSAL(omp_get_mapped_ptr(data, 0), "lacks the symbol no_such_variable");
}

CASE(regions_that_cannot_run)
{
    static char unknown_marker;
    __tgt_register_lib(read_binary());
    struct items *items = one_item(data, sizeof data, TO | FROM | ARGUMENT);
    EXPECT_REFUSAL(run_region(&add_one_marker, items, 4), "version 4");
    EXPECT_REFUSAL(run_region(&unknown_marker, items, 3), "no image has code");
    while (items->count < 1024)
        add_item(items, &data[1], 0, ARGUMENT);
    CHECK(run_region(&add_one_marker, items, 3) == 0 && data[0] == 1 && data[1] == 1);
    add_item(items, &data[1], 0, ARGUMENT);
    EXPECT_REFUSAL(run_region(&add_one_marker, items, 3), "1025 variables");
}

CASE(items_that_cannot_be_mapped)
{
    __tgt_register_lib(read_binary());
    EXPECT_REFUSAL(enter_data(one_item(data, 8, 0x8000)), "map type 0x8000");
    EXPECT_REFUSAL(enter_data(one_item(data, -8, TO)), "negative");
    EXPECT_REFUSAL(enter_data(one_item((void *)-8, 16, TO)), "past the last address");
    EXPECT_REFUSAL(enter_data(one_item(NULL, 8, TO)), "null");
    EXPECT_REFUSAL(enter_data(one_item((void *)((uintptr_t)1 << 47), (size_t)1 << 46, 0)),
                   "out of memory");
}
