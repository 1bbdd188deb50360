#include "image.h"

#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "store.h"

const void *section_bytes(const struct image *image, const Elf64_Shdr *section)
{
    return (const char *)image->header + section->sh_offset;
}

static const char *text_at(const struct image *image, size_t section, size_t offset)
{
    if (section >= image->header->e_shnum || image->sections[section].sh_type != SHT_STRTAB)
        return "";
    size_t size = image->sections[section].sh_size;
    const char *texts = section_bytes(image, &image->sections[section]);
    return offset < size && texts[size - 1] == '\0' ? texts + offset : "";
}

static bool find_sections(struct image *image, unsigned table)
{
    image->sections = (const void *)((char *)image->header + image->header->e_shoff);
    image->symbols = NULL;
    for (size_t i = 0; i < image->header->e_shnum; i++) {
        const Elf64_Shdr *section = &image->sections[i];
        if (section->sh_type != SHT_NOBITS &&
            !span_holds((struct span){0, image->size}, section->sh_offset, section->sh_size))
            return false;
        if (section->sh_type == table)
            image->symbols = section;
    }
    return image->symbols;
}

/* CUDA is not told an image's size. Both linkers put the tables of headers last. */
bool read_image(struct image *image, const void *bytes, size_t limit, int machine, unsigned table)
{
    Elf64_Ehdr header;
    if (limit < sizeof header || strncmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, bytes, sizeof header);
    size_t sections_end = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
    size_t segments_end = header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);
    size_t size = sections_end > segments_end ? sections_end : segments_end;
    if (header.e_machine != machine || header.e_shoff < sizeof header || header.e_shoff > size ||
        size > limit)
        return false;
    struct image copy = {.header = memcpy(new_record(size), bytes, size), .size = size};
    if (!find_sections(&copy, table)) {
        free(copy.header);
        return false;
    }
    *image = copy;
    return true;
}

const Elf64_Shdr *section_named(const struct image *image, const char *prefix, const char *name)
{
    for (size_t i = 0; i < image->header->e_shnum; i++) {
        const char *own = text_at(image, image->header->e_shstrndx, image->sections[i].sh_name);
        if (strncmp(own, prefix, strlen(prefix)) == 0 && strcmp(own + strlen(prefix), name) == 0)
            return &image->sections[i];
    }
    return NULL;
}

const Elf64_Sym *exported_symbol(const struct image *image, const char *name)
{
    const Elf64_Sym *symbol = section_bytes(image, image->symbols);
    for (size_t left = image->symbols->sh_size / sizeof *symbol; left > 0; left--, symbol++)
        if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_shndx < image->header->e_shnum &&
            strcmp(text_at(image, image->symbols->sh_link, symbol->st_name), name) == 0)
            return symbol;
    return NULL;
}

const void *symbol_bytes(const struct image *image, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *section = &image->sections[symbol->st_shndx];
    if (section->sh_type == SHT_NOBITS)
        return NULL;
    if (!span_holds((struct span){section->sh_addr, section->sh_size}, symbol->st_value,
                    symbol->st_size))
        stop("a symbol of the image lies outside its section");
    return (const char *)section_bytes(image, section) + (symbol->st_value - section->sh_addr);
}
