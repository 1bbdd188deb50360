#include "offload/base/object.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>

struct search {
    uintptr_t address;
    struct oa_object object;
};

static int match(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct oa_object *object = &search->object;
    struct oa_range extent = {UINTPTR_MAX, 0};
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_LOAD) {
            extent.begin = oa_min(extent.begin, info->dlpi_addr + segment->p_vaddr);
            extent.end = oa_max(extent.end, info->dlpi_addr + segment->p_vaddr + segment->p_memsz);
        }
    }
    if (!oa_range_has(extent, search->address))
        return 0;
    object->extent = extent;
    object->is_program = info->dlpi_name[0] == '\0';
    (void)snprintf(object->file.text, sizeof object->file.text, "%s",
                   object->is_program ? program_invocation_name : info->dlpi_name);
    return 1;
}

struct oa_object oa_object_around(uintptr_t address)
{
    struct search search = {address, {.file = {"a binary"}}};
    dl_iterate_phdr(match, &search);
    return search.object;
}
