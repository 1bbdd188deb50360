/* Damaged images, registered by hand. They start as that of programs/workload.c. */
#include <elf.h>
#include <stdio.h>

#include "driver.h"
#include "offload/base/compiler.h"
#include "offload/gpu/ending.h"

extern void __tgt_register_lib(const struct oa_binary *binary);

static _Alignas(8) char bytes[4 * MIB];
static struct oa_embedded_image image = {.start = bytes};
static struct oa_binary binary = {.image_count = 1, .images = &image};

static void read_image(void)
{
    FILE *file = fopen("workload.image", "rb");
    CHECK(file);
    image.end = bytes + fread(bytes, 1, sizeof bytes, file);
    CHECK(feof(file) && fclose(file) == 0);
}

static void load(void)
{
    __tgt_register_lib(&binary);
    is_present(bytes);
}

CASE(one_that_is_cut_short_never_reaches_the_driver)
{
    read_image();
    is_present(bytes);
    image.end = bytes + ((Elf64_Ehdr *)bytes)->e_shoff - 1;
    CHECK(strstr(last_words_of(load), "on device 0: it is cut short"));
    CHECK(driver()->live("module") == 1);
}

CASE(a_variable_that_one_lacks_is_named)
{
    static int variable;
    static const struct oa_symbol symbol = {.version = OA_SYMBOL_VERSION,
                                            .language = OA_SYMBOL_OF_OPENMP,
                                            .host = &variable,
                                            .name = "absent",
                                            .size = sizeof variable};
    read_image();
    binary.symbols = &symbol, binary.symbols_end = &symbol + 1;
    CHECK(strstr(last_words_of(load), "lacks the symbol absent"));
}

CASE(shared_memory_needs_a_gpu_that_has_it)
{
    static const struct oa_symbol symbol = {.version = OA_SYMBOL_VERSION,
                                            .language = OA_SYMBOL_OF_OPENMP,
                                            .flags = OA_SYMBOL_REQUIRES,
                                            .requirements = OA_REQUIRES_SHARED_MEMORY};
    read_image();
    binary.symbols = &symbol, binary.symbols_end = &symbol + 1;
    load();
    EXPECT_MESSAGE("requires unified_shared_memory, and GPU");
    CHECK(!omp_target_is_accessible(bytes, 1, 0) && driver()->live("module") == 1);
}
