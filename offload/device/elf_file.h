/* The outline of a 64-bit ELF file in memory, which may have any alignment. */
#ifndef OA_OFFLOAD_DEVICE_ELF_FILE_H
#define OA_OFFLOAD_DEVICE_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <string.h>

static inline Elf64_Ehdr oa_elf_header(const void *bytes)
{
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    return header;
}

static inline Elf64_Phdr oa_elf_segment(const char *bytes, size_t index)
{
    Elf64_Phdr segment;
    memcpy(&segment, bytes + oa_elf_header(bytes).e_phoff + index * sizeof segment, sizeof segment);
    return segment;
}

/* A loader reads what the segments name, and would fault past the end of the file. In a cubin their
 * table comes last, so readable symbols prove nothing. */
static inline bool oa_elf_is_whole(const void *bytes, size_t size)
{
    if (size < sizeof(Elf64_Ehdr))
        return false;
    Elf64_Ehdr header = oa_elf_header(bytes);
    if (header.e_phoff > size || header.e_phnum > (size - header.e_phoff) / sizeof(Elf64_Phdr))
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment = oa_elf_segment(bytes, i);
        if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            return false;
    }
    return true;
}

#endif
