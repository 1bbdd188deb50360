/* Offload images, as far as ompalloc reads them itself. A loader or driver is then trusted with the
 * contents, but is never led past the end: CUDA is not even told the size. */
#include <elf.h>

#include "fuzz.h"
#include "offload/base/records.h"
#include "offload/device/gpu/symbols.h"
#include "offload/device/host_image.h"
#include "offload/device/hsa/target.h"

/* The records come from malloc here, where ASan sees them. */
void *oa_records_require(void *old, size_t size)
{
    void *record = realloc(old, size);
    REQUIRE(record);
    return record;
}

void oa_free(void *block)
{
    free(block);
}

/* The loader would run the input, so the linker puts these in its place. */
static bool reached_loader;

void *__wrap_dlopen(const char *path, int flags)
{
    (void)path, (void)flags;
    reached_loader = true;
    return NULL;
}

const char *__wrap_dlerror(void)
{
    return "not loaded";
}

static bool lies_within(size_t size, unsigned __int128 offset, unsigned __int128 length)
{
    return length == 0 || offset + length <= size;
}

static void require_whole_segments(const uint8_t *bytes, size_t size)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    memcpy(&header, bytes, sizeof header);
    REQUIRE(lies_within(size, header.e_phoff, header.e_phnum * sizeof segment));
    for (size_t i = 0; i < header.e_phnum; i++) {
        memcpy(&segment, bytes + header.e_phoff + i * sizeof segment, sizeof segment);
        REQUIRE(lies_within(size, segment.p_offset, segment.p_filesz));
    }
}

static void read_for_host(const uint8_t *bytes, size_t size)
{
    struct oa_complaint complaint = {""};
    void *image;
    reached_loader = false;
    REQUIRE(oa_host_image_load(&(struct oa_device){0}, bytes, size, &image, &complaint) != OA_OK);
    require_reason(complaint.text);
    if (reached_loader)
        require_whole_segments(bytes, size);
}

static void read_symbols(const uint8_t *bytes, size_t size)
{
    static const struct oa_gpu_vendor vendor = {.procedures = {"init", "fini"},
                                                .lacks_procedure_arrays = true};
    struct oa_complaint complaint = {""};
    struct oa_gpu_symbols symbols;
    if (oa_gpu_symbols_read(&vendor, bytes, size, &symbols, &complaint) == OA_OK) {
        require_whole_segments(bytes, size);
        const struct oa_procedure_list *list = &symbols.lists[OA_CONSTRUCTORS];
        for (size_t i = 1; i < list->count; i++)
            REQUIRE(list->pointers[i - 1].priority <= list->pointers[i].priority);
        oa_gpu_symbols_free(&symbols);
    } else {
        require_reason(complaint.text);
    }
}

static void read_target(const uint8_t *bytes, size_t size)
{
    struct oa_text target = oa_hsa_image_target(bytes, size);
    REQUIRE(target.length == 0 ||
            lies_within(size, (size_t)(target.start - (const char *)bytes), target.length));
    if (oa_hsa_target_fit(target, oa_text_from("gfx90a:sramecc+:xnack-")) > 0)
        REQUIRE(memmem(target.start, target.length, "gfx90a", strlen("gfx90a")));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (oa_host_image_fits(bytes, size))
        read_for_host(bytes, size);
    if (oa_hsa_image_version(bytes, size) != 0)
        read_target(bytes, size);
    if (size >= sizeof(Elf64_Ehdr) && memcmp(bytes, ELFMAG, SELFMAG) == 0)
        read_symbols(bytes, size);
    return 0;
}
