/* A GPU's image, which for both vendors is an ELF file. */
#ifndef STAND_IN_IMAGE_H
#define STAND_IN_IMAGE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct image {
    Elf64_Ehdr *header; /* the start of a copy, which the caller frees */
    size_t size;
    const Elf64_Shdr *sections, *symbols;
};

/* False unless a whole file for `machine` lies within `limit` bytes. `table` is the type of the
 * section in which the driver looks up symbols. */
bool read_image(struct image *image, const void *bytes, size_t limit, int machine, unsigned table);

const void *section_bytes(const struct image *image, const Elf64_Shdr *section);

/* The one whose name is the two texts together, or NULL. */
const Elf64_Shdr *section_named(const struct image *image, const char *prefix, const char *name);

/* NULL unless the image defines and exports it. */
const Elf64_Sym *exported_symbol(const struct image *image, const char *name);

/* NULL for one that starts as zeros. */
const void *symbol_bytes(const struct image *image, const Elf64_Sym *symbol);

#endif
