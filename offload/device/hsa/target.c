#include "offload/device/hsa/target.h"

#include <elf.h>
#include <string.h>

int oa_hsa_image_version(const void *bytes, size_t size)
{
    enum { FOR_HSA = 64, ABI_OF_VERSION_4 = 2 };
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return 0;
    memcpy(&header, bytes, sizeof header);
    int abi = header.e_ident[EI_ABIVERSION];
    return header.e_machine == EM_AMDGPU && header.e_ident[EI_OSABI] == FOR_HSA &&
                   abi >= ABI_OF_VERSION_4
               ? 4 + abi - ABI_OF_VERSION_4
               : 0;
}

/* The header has only a number for the processor, which would need a table that each new GPU makes
 * stale. The name is in the metadata, which starts the file, as a MessagePack key and string. */
struct oa_text oa_hsa_image_target(const void *bytes, size_t size)
{
    enum { SHORT_STRING = 0xa0, SHORT_LENGTH = 0x1f, LONGER_STRING = 0xd9 };
    static const char key[] = "\xad"
                              "amdhsa.target";
    const unsigned char *end = (const unsigned char *)bytes + size;
    const unsigned char *at = memmem(bytes, size, key, strlen(key));
    if (!at || (size_t)(end - at) < strlen(key) + 2)
        return (struct oa_text){"", 0};
    at += strlen(key);
    size_t length = *at == LONGER_STRING                    ? *++at
                    : (*at & ~SHORT_LENGTH) == SHORT_STRING ? *at & SHORT_LENGTH
                                                            : 0;
    struct oa_text target = {(const char *)++at, length};
    return length <= (size_t)(end - at) && oa_text_skip(&target, OA_HSA_TRIPLE)
               ? target
               : (struct oa_text){"", 0};
}

static bool are_equal(struct oa_text first, struct oa_text second)
{
    return first.length == second.length && memcmp(first.start, second.start, first.length) == 0;
}

int oa_hsa_target_fit(struct oa_text image, struct oa_text device)
{
    struct oa_text processor, own, feature;
    bool has_more = oa_text_split(&image, ':', &processor);
    oa_text_split(&device, ':', &own);
    if (!are_equal(processor, own))
        return 0;
    int fit = 1;
    for (; has_more; fit++) {
        has_more = oa_text_split(&image, ':', &feature);
        if (!memmem(device.start, device.length, feature.start, feature.length))
            return 0;
    }
    return fit;
}
